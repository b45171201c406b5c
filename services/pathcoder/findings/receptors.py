"""ER, PR and HER2 status: positive, negative or equivocal."""

import re

from pathcoder.findings.plain import before
from pathcoder.phrase import Span

MARKERS = {
    "er": re.compile(r"\b(?:o?estrogen|er\b(?!-2))"),
    "pr": re.compile(r"\b(?:pro[gc]est[a-z]+|pg?r\b)"),
    "her2": re.compile(r"(?:\bher[ -]{0,2}2|\bc?-?erb[ -]?b[ -]?2)(?:[ /-]{0,3}neu)?|\bhercep ?test"),
}
RESULT = re.compile(
    r"(?P<negative>\bneg(?:ative)?\b|\b(?:not|non|no|un)[ .-]{0,2}(?:evidence of )?(?:gene |immuno-?|nuclear )?"
    r"(?:amplifi|over-?express|express|detect|found|reactiv|stain)[a-z]*|\babsent\b|normal expression"
    r"|amplification[ .:]{1,3}(?:is |was )?(?:not [a-z]+|absent|negative)|-ve\b)"
    r"|(?P<equivocal>\b(?:equivocal|borderline|indeterminate)\b)"
    r"|(?P<positive>\bpos(?:i?tive|itivity)?\b|\bamplified\b|\bover-?expressed\b|\+ve\b"
    r"|amplification[ .:]{1,3}(?:is |was )?(?:present|found|detected|identified)"
    r"|\b(?:moderate|strong) expression|\bimmunoreactive tumou?r cells)"
)
PERCENT = re.compile(r"(?P<under>< ?|less than |under )?(?<![\d.])(?P<share>\d{1,3}(?:\.\d)?) ?%")
HER2_SCORE = re.compile(r"(?<![\d.])([0-3]) ?\+|\bscore(?: of)?[ :=+]{0,3}([0-3])\b\+?|(?:[:(] ?|^)(0)(?![\d%]|\.\d)")
# A dash that leads to a result is no minus, even where a transcription put a full stop at the line's end.
SIGN = re.compile(
    r"(?: receptors?)?[ :]{0,3}\(?(?!-\. ?(?:pos|neg|equiv)[a-z]*\b(?! (?:staining )?for))"
    r"([+-])(?=\)|[,;.]| (?:er|pr|her|and)| ?$|(?<=\+) )\)?"
)
_ALLRED = re.compile(r"(?:allred|quick)(?: score)?[ :=]{0,3}([0-8])(?! ?\+)|\b([0-8])/8\b")
_LEADS = re.compile(r"\.? (?:staining )?for\b")
DENIAL = (
    r"\b(?:no (?:evidence of )?|not for |(?:no[tn]?|without)[ -]"
    r"(?:amplification|(?:over-?)?expression|staining|(?:immuno)?reactiv[a-z]+) (?:of|for)\.? (?:the )?)"
)
_DENIED = re.compile(rf"(?:{DENIAL}|\bnot )$")
_IN_SITU_HYBRIDISATION = re.compile(r"\b(?:[fcs]|dd?-?)?ish\b|amplifi|hybridi")
_EQUIVOCAL_GENE = re.compile(r"\bf?ish\b[ :)-]{1,4}(?:is |was )?equivocal|equivocal by f?ish\b")
# A blank or a box may be an unfilled form's, so a clause with one is not read.
_REST_OF_CLAUSE = re.compile(r"(?:(?!\( ?\))[a-z\d :()%<>/+-]){0,60}(?=[.,;]|$)")
_NO_RESULT = re.compile(r"pending|to follow|awaited|\bcontrols?\b|not (?:performed|done)")


def _clause(marker: str, phrase: str) -> tuple[str | None, str]:
    """The result that stands before the marker ("negative for ER"), and the words after it that are its own."""
    named = MARKERS[marker].search(phrase)
    others = [match for name, pattern in MARKERS.items() if name != marker for match in pattern.finditer(phrase)]
    if not named:
        return None, "" if others else phrase
    head, tail = phrase[: named.start()], phrase[named.end() :]
    if _DENIED.search(head):
        return "negative", ""
    if sign := SIGN.match(tail):
        return "positive" if sign[1] == "+" else "negative", ""
    # Markers listed together ("ER and PR positive") share a result; once one is given, the next marker ends it.
    for start in sorted(other.start() - named.end() for other in others):
        if start > 0 and any(pattern.search(tail[:start]) for pattern in (RESULT, PERCENT, HER2_SCORE)):
            tail = tail[:start]
            break
    leading = list(RESULT.finditer(head))
    if leading and _LEADS.match(head, leading[-1].end()):
        return leading[-1].lastgroup, tail
    return None, tail


def whole_statement(marker: str, text: str, start: int, end: int) -> Span:
    """The clause of a phrase that names the marker but stops short of its result."""
    if not MARKERS[marker].search(text, start, end):
        return start, end
    denial = _DENIED.search(before(text, start, 40))
    rest = _REST_OF_CLAUSE.match(text, end)
    return start - len(denial[0]) if denial else start, rest.end() if rest else end


def _worded(clause: str) -> str | None:
    match = RESULT.search(clause)
    return match.lastgroup if match else None


def hormone_status(marker: str, phrase: str) -> str | None:
    """The stated result; failing that, 1 % of nuclei or an Allred score of 3 is positive."""
    leading, clause = _clause(marker, phrase)
    if _NO_RESULT.search(clause):
        return None
    worded = leading or _worded(clause)
    if percent := PERCENT.search(clause):
        share = float(percent["share"])
        # In "0% positive cells" the word is no verdict.
        if share < 1 or (share == 1 and percent["under"]):
            return "negative"
        return worded or (None if percent["under"] else "positive")
    if worded:
        return worded
    if allred := _ALLRED.search(clause):
        return "positive" if int(allred[1] or allred[2]) >= 3 else "negative"
    return None


def her2_status(phrase: str) -> str | None:
    """The stated result, or the stain's score: 0 and 1+ are negative, 2+ is equivocal, 3+ is positive."""
    leading, clause = _clause("her2", phrase)
    if _NO_RESULT.search(clause):
        return None
    worded = leading or _worded(clause)
    score = HER2_SCORE.search(clause)
    if not score:
        return None if "weakly pos" in clause else worded
    scored = ("negative", "negative", "equivocal", "positive")[int(score[1] or score[2] or score[3])]
    # Older reports call 2+ "weakly positive".
    return scored if worded in (None, scored) or scored == "equivocal" else None


def her2_gene_status(phrase: str) -> str | None:
    """The result of in-situ hybridisation, which outranks the stain's."""
    leading, clause = _clause("her2", phrase)
    method = _IN_SITU_HYBRIDISATION.search(phrase)
    if not method or _NO_RESULT.search(clause):
        return None
    results = [match.lastgroup for match in RESULT.finditer(clause)]
    status = results[-1] if results else leading
    return None if status == "equivocal" else status


def is_settled_elsewhere(text: str) -> bool:
    """Whether an equivocal stain is not the last word: hybridisation is pending, or has another result."""
    return bool(_IN_SITU_HYBRIDISATION.search(text)) and not _EQUIVOCAL_GENE.search(text)
