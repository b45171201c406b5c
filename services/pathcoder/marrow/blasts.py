"""Finds a blast count that no normal marrow has, however the lab wrote it."""

import re

# A normal marrow has fewer.
EXCESS_PERCENT = 5

_IN_WORDS = {
    **dict.fromkeys(("zero", "one", "two", "three", "four"), 1),
    "five": EXCESS_PERCENT,
    # Only the side of the limit matters.
    **dict.fromkeys(("six", "seven", "eight", "nine", "ten", "eleven", "twelve", "twenty", "thirty", "forty"), 50),
    **dict.fromkeys(("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"), 50),
    **dict.fromkeys(("fifty", "sixty", "seventy", "eighty", "ninety", "half", "third", "quarter", "majority"), 50),
}
_NUMBER = rf"(?:\d{{1,4}}(?:[.,]\d{{1,3}})?|\.\d{{1,3}}|(?:{'|'.join(_IN_WORDS)})(?:[- ](?:one|two|three|four))?)"
_COUNT = rf"""(?P<under>(?:<=?|≤|less\ than|fewer\ than|under|below|not?\ more\ than|up\ to)\ ?)?
    (?<![\w.,/-])(?:(?P<low>\d{{1,3}}(?:[.,]\d)?)\ ?%?\ ?(?:-|\u2013|to)\ ?)?(?P<number>{_NUMBER})(?![a-oq-z\d])
    (?:\ ?(?P<unit>%|per\ ?cent|pct)|\ ?(?:/|of|out\ of|per|in)\ ?(?P<total>\d{{2,4}}))?"""
_BLASTS = re.compile(r"\b(?:myelo|lympho|mono|megakaryo)?blasts?\b", re.IGNORECASE)
# The count follows within the clause, or stands alone on the next line.
_AFTER = re.compile(
    rf"(?P<between>(?:cd\ ?\d+|[^\d\n.;,])*?(?:,\ )?(?:\r?\n[\ \t]*)?){_COUNT}", re.IGNORECASE | re.VERBOSE
)
_BEFORE = re.compile(rf"{_COUNT}(?:\ (?:cd\d+\S*|[a-z-]+)){{0,6}}\ $", re.IGNORECASE | re.VERBOSE)
_OTHER_CELLS = re.compile(
    r"cyt(?:e|ic)|phil|erythro|plasma|normobl|cellularity|ratio|\bm:e|\bref|\bnormal|range|\band\b|\bwith\b",
    re.IGNORECASE,
)
_MANY = re.compile(
    r"\b(?:sheets|clusters|numerous|many|predominantly|mostly|replaced by) (?:of )?(?:\w+ )?$", re.IGNORECASE
)
_RAISED = re.compile(
    r"[ :]{1,4}(?:(?:are|is|count|markedly|mildly|slightly|moderately|greatly) ){0,3}"
    r"(?:increased|raised|elevated|numerous|predominate|in excess|in sheets)",
    re.IGNORECASE,
)
# Between the word and its count: a reference range, or the cells that are counted with blasts.
_ASIDE = re.compile(
    r"^ ?(?:\((?:ref|normal)[^)]*\)|(?:and|\+|/) ?(?:promonocytes|(?:blast )?equivalents))", re.IGNORECASE
)
_NEGATION = re.compile(r"\b(?:no|not|without|nor)\b[^.;:\n]*$", re.IGNORECASE)
_REACH = 70


def has_excess_blasts(text: str) -> bool:
    for word in _BLASTS.finditer(text):
        before, after = text[max(word.start() - _REACH, 0) : word.start()], text[word.end() : word.end() + _REACH]
        after = _ASIDE.sub("", after, count=1)
        if (_MANY.search(before) or _RAISED.match(after)) and not _NEGATION.search(before):
            return True
        following = _AFTER.match(after)
        if following and _OTHER_CELLS.search(following["between"]):
            following = None
        preceding = _BEFORE.search(before)
        if preceding and (_OTHER_CELLS.search(preceding[0]) or (following and _is_labelled(following))):
            preceding = None
        if preceding and (preceding["unit"] or preceding["total"] or preceding["number"].isalpha()):
            if _is_excess(preceding, False):
                return True
        elif following and _is_excess(following, "%" in following["between"]):
            return True
    return False


def _is_labelled(count: re.Match[str]) -> bool:
    """In "bands 12% blasts 1%", the count after the word is its own."""
    return not count["between"].strip(" \t:=(")


def _is_excess(count: re.Match[str], in_percent: bool) -> bool:
    number = count["number"].lower()
    value = float(_IN_WORDS[re.split("[- ]", number)[0]] if number[0].isalpha() else number.replace(",", "."))
    if count["total"]:
        value *= 100 / max(int(count["total"]), 1)
    elif value < 1 and not (count["unit"] or in_percent):
        # Many labs give fractions, so a bare 0.45 may be 45%.
        value *= 100
    is_bound = count["under"] or count["low"]
    return value > EXCESS_PERCENT if is_bound else value >= EXCESS_PERCENT
