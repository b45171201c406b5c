"""The ways in which a report writes a count of lymph nodes."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pathcoder.findings.plain import before


class NodeCount(NamedTuple):
    """A count and its span in plain text. Either number can be unstated."""

    start: int
    end: int
    positive: int | None
    examined: int | None


NUMBER_WORDS = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_VALUE_OF = (
    {word: value for value, word in enumerate(NUMBER_WORDS)}
    | {word: 20 + 10 * place for place, word in enumerate(_TENS)}
    | {"none": 0, "no": 0, "o": 0, "single": 1, "i": 1, "l": 1}
)
NUMBER = (
    rf"(?:(?:{'|'.join(_TENS)})(?:[ .-]{{1,3}}(?:{'|'.join(NUMBER_WORDS[1:10])}))?|{'|'.join(NUMBER_WORDS)}|single"
    rf"|\d{{1,3}})\b"
)
_ECHO = r"\)?(?: ?\((?:\d{1,3}|[a-z-]{3,12})\))?"
_NODE = re.compile(r"nodes?\b|\blns?\b")
_KIND = (
    rf"(?:(?!{NUMBER}|(?:of|in|and|or|with|for|from|to|cm|mm|x|is|are|the|glands?|possible|grossly|largest"
    rf"|nodes?)\b)(?:level \w{{1,4}}|[a-z][a-z/-]{{1,28}})[.,]? ){{0,5}}?"
)
_COUNTED = re.compile(
    rf"(?<![\w#/.-])(?:(?P<some>{NUMBER}|none){_ECHO}\.? \(?(?:out\.? or|(?:out\.? )?of)\.? (?:the |a total of )?\(?)?"
    rf"(?P<all>{NUMBER})(?P<stop>{_ECHO}\.?) {_KIND}(?:lymph-?)?(?:nodes?|lns?)$"
)
# What makes a number a name ("level 2"), or part of a stage's definition ("pN1a: 1 to 3 nodes").
_NOT_A_COUNT = re.compile(
    r"(?:levels?|station|part|specimen|number|no|block|cassette|zone|chain|grade:|score:|group|page|#|\bx|\d to"
    r"|pn ?[1-3l][a-c]?\W{1,4}metasta\w+ in a)[ .:]{0,2}$"
)
_TALLY = re.compile(
    r"(?<![\w/.,+])(?P<some>\d{1,2}|o)(?: ?/ ?| (?:out )?of )(?P<all>\d{1,3}|[li])"
    r"(?![\w/]|[.,]\d| ?(?:of|hpf|%)|\)? ?[cm]m\b| solution)"
)
_ROMAN_TALLY = re.compile(r"\bno\.? (?P<some>[ivxl]{1,7}) ?/ ?(?P<all>[ivxl]{1,7})\b")
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}
_NOT_A_TALLY = re.compile(
    r"(?:grade|score|pattern|level|levels|station|page|cd|ck|ae|date|=|\bg\d|\d ?\+ ?\d ?,?|sum)[ .:(]{0,3}$"
)
_NEAR_NODES = re.compile(r"node|lymph|\b(?:[yr]?pn ?[0-3ol]|n[0-3])[a-c]?\b.{0,12}$|\blns?\b")
_FIELD_VALUE = (
    rf"[^:.\d]{{0,36}}?(?:\([^)]{{0,30}}\))?[ .]{{0,2}}[:=][ .|]{{0,4}}(?P<number>{NUMBER}|none|[oil]\b)(?! ?/"
    r"|[.,]\d| ?[cm]m| of| out)"
)
_FIELD_HEAD = r"(?:nodes?(?:\(s\))?|number|total)\.?(?: of)?"
_EXAMINED_FIELD = re.compile(
    rf"(?:{_FIELD_HEAD} (?:examined|identified|submitted|sampled|found|retrieved)|total(?: number of)?"
    r"(?: lymph)? nodes(?!\.? (?:cont|with|inv|pos)))" + _FIELD_VALUE
)
_POSITIVE_FIELD = re.compile(
    rf"(?:{_FIELD_HEAD} (?:involved|positive|(?:with|containing)\.? (?:macro|micro)?(?:metasta|tumou?r|carcinoma))"
    r"|(?:positive|metastatic|involved)(?: lymph)? nodes)" + _FIELD_VALUE
)
_CLEAR = r"negative|\bno\b|free|benign|reactive|without|uninvolved|not involved|unremarkable|isolated tumou?r"
_INVOLVED = r"positive|metasta|involv|carcinoma|melanoma"
_VERDICT = re.compile(rf"(?P<clear>{_CLEAR})|{_INVOLVED}")
_VERDICT_AFTER = re.compile(
    rf"[^.;]{{0,32}}?(?:\.(?! ?(?:\w{{1,2}}[.)]|-)) ?(?:are |is |with |all )?)?(?:(?P<clear>{_CLEAR})|{_INVOLVED})"
)
_GOVERNS = re.compile(r"(?:\bin|\bto|involving|involves|within|\bof)\.? (?:all |any of |the |a ){0,2}$")
_CLEAR_BEFORE = re.compile(
    r"(?:\bno\b|negative|free of|without)(?:(?!metastatic \w+ \w+ carc|\w\w\w\w\. metastatic)[a-z .]){0,60}$"
)
_INVOLVED_BEFORE = re.compile(rf"(?:{_INVOLVED})[^:;]{{0,60}}$")
# After these, the number may be of the positive nodes, of all nodes, or the value of a form's previous field.
_UNCLEAR_AFTER = re.compile(
    r" metastas[ei]s| (?:positive|involved) ?: ?\d"
    r"|\.? (?:are |were )?(?:identified|found|examined)[,.;] (?:\w+ )?(?:of|with|contain)"
)
_FORM_CLEAR = re.compile(r"not involved|benign lymph|negative for")
_UP_TO_BRACKET = re.compile(r"(?:(?!node)[a-z ,.]){0,50}\(")
_ALL_CLEAR = re.compile(r"(?:no evidence of|negative for|free of)(?: [a-z]+){1,2} \($")
_SUBTOTAL = re.compile(r"of sentinel (?:lymph )?$")
_SAME_STATEMENT = 110
_SAME_FORM = 160


def number(words: str) -> int:
    return int(words) if words.isdigit() else sum(_VALUE_OF[word] for word in re.findall("[a-z]+", words))


def tallies(text: str) -> Iterator[NodeCount]:
    """Every "2/14" that could count nodes."""
    for match in _TALLY.finditer(text):
        positive, examined = number(match["some"]), number(match["all"])
        if positive <= examined and examined and not re.match(r"0\d", match["all"]):
            yield NodeCount(*match.span(), positive, examined)


def _roman_tallies(text: str) -> Iterator[NodeCount]:
    """The "No III/XIV" of reports that keep their diagnoses in Latin."""
    for match in _ROMAN_TALLY.finditer(text):
        digits = [[_ROMAN[letter] for letter in numeral] for numeral in match.groups()]
        positive, examined = (
            sum(-digit if digit < following else digit for digit, following in pairwise([*each, 0])) for each in digits
        )
        yield NodeCount(*match.span(), positive, examined)


def _is_about_nodes(text: str, tally: NodeCount) -> bool:
    lead = before(text, tally.start, 170)
    if lead.endswith(("(", "( ", "[")):
        return bool(_NEAR_NODES.search(lead) or _NODE.search(text, tally.end, tally.end + 25))
    if " of " in text[tally.start : tally.end]:
        return bool(_NEAR_NODES.search(lead[-16:]))
    return bool(_NEAR_NODES.search(lead[-45:]) or _NODE.search(text, tally.end, tally.end + 25))


def _worded(text: str) -> Iterator[NodeCount]:
    """Counts in a sentence: "two of nine lymph nodes", "three lymph nodes, no tumour"."""
    for node in _NODE.finditer(text):
        match = _COUNTED.search(text, max(node.start() - 80, 0), node.end())
        if not match:
            continue
        lead = before(text, match.start(), 70)
        is_bare_digit = match["all"].isdigit() and not match["some"]
        numbers_a_part = is_bare_digit and (match["stop"] in (".", ")", ").") or lead.endswith("node "))
        if _NOT_A_COUNT.search(lead) or (numbers_a_part and not lead.endswith("(")):
            continue
        examined, governed = number(match["all"]), _GOVERNS.search(lead)
        inside, after = _VERDICT.search(match[0]), _VERDICT_AFTER.match(text, match.end())
        if _UNCLEAR_AFTER.match(text, match.end()) and not match["some"]:
            continue
        if governed and _CLEAR_BEFORE.search(lead):
            clear = True
        elif governed and _INVOLVED_BEFORE.search(lead):
            clear = False
        elif verdict := inside or after:
            clear = bool(verdict["clear"])
        elif match["some"]:
            clear = False
        else:
            continue
        some = number(match["some"]) if match["some"] else examined
        if some <= examined and examined:
            yield NodeCount(match.start(), match.end(), 0 if clear else some, examined)


def _fields(text: str) -> Iterator[NodeCount]:
    """Counts in a form: "nodes examined: 12" and "nodes involved: 1", joined where they are neighbours."""
    found = sorted(
        (match.start(), match.end(), pattern is _EXAMINED_FIELD, number(match["number"]), "micro" in match[0])
        for pattern in (_EXAMINED_FIELD, _POSITIVE_FIELD)
        for match in pattern.finditer(text)
        if "node" in before(text, match.end(), 220)
        and not (_SUBTOTAL.search(before(text, match.start(), 20)) and "total" in text[match.end() : match.end() + 20])
    )
    form: NodeCount | None = None
    for start, end, is_examined, value, is_micrometastasis in found:
        if form and start - form.end < _SAME_FORM:
            if is_examined and form.examined is None:
                form = form._replace(end=end, examined=value)
                continue
            if not is_examined and (not form.positive or is_micrometastasis):
                form = form._replace(end=end, positive=(form.positive or 0) + value)
                continue
        if form:
            yield form
        all_clear = 0 if _FORM_CLEAR.search(before(text, start, 60)) else None
        form = NodeCount(start, end, all_clear, value) if is_examined else NodeCount(start, end, value, None)
    if form:
        yield form


def _is_echo(text: str, worded: NodeCount, tally: NodeCount) -> bool:
    """Whether a tally belongs to the words before it, which may name only the positive nodes."""
    if tally.start - worded.end >= _SAME_STATEMENT:
        return False
    closes_sentence = _UP_TO_BRACKET.fullmatch(text, worded.end, tally.start) and text.startswith(")", tally.end)
    names_positives = worded.positive == worded.examined == tally.positive != tally.examined
    return worded.examined == tally.examined or names_positives or bool(closes_sentence)


def find_counts(text: str) -> list[NodeCount]:
    """Each count once, in order. "Two of nine lymph nodes (2/9)" is one count, spanning both spellings."""
    counts: list[NodeCount] = []
    awaits_tally = False
    spellings = [(count, False) for count in (*_worded(text), *_fields(text))]
    previous_end = -_SAME_STATEMENT
    for tally in sorted([*tallies(text), *_roman_tallies(text)]):
        # A list of stations names the nodes only once.
        continues_list = tally.start - previous_end < _SAME_STATEMENT and "/" in text[tally.start : tally.end]
        if not _NOT_A_TALLY.search(before(text, tally.start, 14)) and (continues_list or _is_about_nodes(text, tally)):
            # Some count the clear nodes: "no evidence of malignancy (2/2)".
            counts_clear = tally.positive == tally.examined and _ALL_CLEAR.search(before(text, tally.start, 45))
            spellings.append((tally._replace(positive=0) if counts_clear else tally, True))
            previous_end = tally.end
    for count, is_tally in sorted(spellings, key=lambda spelling: spelling[0].start):
        last = counts[-1] if counts else None
        if last and is_tally and awaits_tally and _is_echo(text, last, count):
            counts[-1] = count._replace(start=last.start, end=max(last.end, count.end))
        elif not last or count.start >= last.end:
            counts.append(count)
        awaits_tally = not is_tally
    return [count for count in counts if count.examined is None or (count.positive or 0) <= count.examined]
