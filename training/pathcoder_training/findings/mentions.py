"""Phrases of plain text that look like a statement of a finding, with the value that each would have."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pathcoder.findings import grade, receptors, stage
from pathcoder.findings.gleason import PATTERNS, gleason_score
from pathcoder.findings.plain import before
from pathcoder.phrase import Span


class Mention(NamedTuple):
    start: int
    end: int
    value: str


_OTHER_LESION_BEFORE = re.compile(
    r"(?:in[ .-]{1,2}situ|dcis|lcis|intraductal|dysplasia|intraepithelial neoplasia|\b[cv]in\b|panin|fibrosis|hepatitis"
    r"|steatosis|inflammat|activity|regression|response|gleason|budding)(?:(?!invasive|infiltrating"
    r"|histologic grade|overall|nottingham).)*$"
)
_OTHER_LESION_AFTER = re.compile(
    r"[ .,)-]{0,3}(?:[a-z]+\.? ){0,2}(?:dysplas|atypia|intraepi|p\.?i\.?n\b|prostatic|dcis|carcinoma in[ -]situ"
    r"|squamous intra"
    r"|fibrosis|steato|panin|group|neuroendocrine component)"
)
_GRADE_COMPONENT = re.compile(r"(?:nuclear|architectur[a-z]*|mitotic|tubul[a-z]*|cytologic(?:al)?|\bash)[ .]{1,2}$")
_KIDNEY = re.compile(r"fuhrman|furhman|renal\.? cell|nephrectomy")
_GRADE_CONTEXT = re.compile(
    r"grad(?:e|ing)\b[^.]{0,30}\.? ?$|(?:carcinoma|\bp?t[1-4l][a-c]?|\bp?m[0xo]|/3)\b[^.]{0,22}$"
)
_GRADE_CONTEXT_AFTER = re.compile(r"[ :,(;-]{1,4}(?:well|moder|poor|p?t[1-4]|l[01o]\b)")
_CASSETTE_RANGE = re.compile(r"(?:cassettes?|blocks?|slides?|sections?|submitted)[^.]{0,20}$")


def grade_mentions(text: str) -> Iterator[Mention]:
    nuclear_grade_counts = bool(_KIDNEY.search(text))
    for pattern, normalise, cue in (
        (grade.NUMBERED, grade.numbered_grade, "g"),
        (grade.DIFFERENTIATION, grade.differentiation_grade, "diff"),
        (grade.TWO_TIER, grade.two_tier_grade, "grade"),
    ):
        for match in pattern.finditer(text) if cue in text else ():
            lead = before(text, match.start(), 60)
            if pattern is not grade.DIFFERENTIATION and (
                _OTHER_LESION_BEFORE.search(lead[-45:]) or _OTHER_LESION_AFTER.match(text, match.end())
            ):
                continue
            if _GRADE_COMPONENT.search(lead) and not nuclear_grade_counts:
                continue
            is_bare_g = pattern is grade.NUMBERED and not match[0].startswith(("grad", "who", "worst"))
            in_context = _GRADE_CONTEXT.search(lead) or _GRADE_CONTEXT_AFTER.match(text, match.end())
            if is_bare_g and (not in_context or _CASSETTE_RANGE.search(lead)):
                continue
            if value := normalise(match[0]):
                yield Mention(*match.span(), value)


_STAGING = re.compile(r"stag(?:e|ing)|tnm|ajcc|classification|\(p[tn]\)|pathologic(?:al)? [tn]\b")
_CLINICAL = re.compile(
    r"(?:(?:clinical(?:ly)?|imaging|radiologic(?:al)?)(?: stage| staging)?[ .:]{0,3}(?:\w+ )?|\b[cu] ?"
    r"|\b[cu]t\w{1,3}[ ,]{0,2})$"
)
_N_FOLLOWS = re.compile(r"(?:\(\w{1,2}\))?[ ,.;/]{0,3}p?n ?[0-3xol](?![d-ln-z])")
_T_PRECEDES = re.compile(r"(?<![a-z])[yr]?p?t ?[0-4xl][a-d]?[12]?(?: ?\(\w{1,4}\))?[ ,.;/]{0,3}$")
_VESSEL_CODE = re.compile(r"\b[lv] ?[0-2ox][ ,;.]{0,3}$")
_COUNT_FOLLOWS = re.compile(r" \(?(?:[a-z]+ )?\d{1,2}(?: ?/| of )")
_STAGE_ENDS = re.compile(r"[ ,.;/]{0,3}(?:p?m ?[01xo]|l[01o] ?v|p?m\b)|[.,;\])]| ?\(| ?$")
_WORD_TAIL = re.compile(r"[a-z\d]{0,12}")
_WORD_HEAD = re.compile(r"[a-z\d]{0,12}$")


def _whole_word(text: str, match: re.Match[str], value: str) -> Mention:
    """Word pieces do not split "pT1bN0" between its categories, so both get the whole word."""
    start = match.start() + len(match[0]) - len(match[0].lstrip())
    head, tail = _WORD_HEAD.search(before(text, start, 12)), _WORD_TAIL.match(text, match.end())
    return Mention(start - len(head[0]) if head else start, tail.end() if tail else match.end(), value)


def t_mentions(text: str) -> Iterator[Mention]:
    for match in stage.T_CATEGORY.finditer(text):
        lead = before(text, match.start(), 45)
        is_marked = "p" in match["prefix"] and not (" " in match[0].strip() and match["main"].isalpha())
        is_plain = match["main"].isdigit() or match["sub"]
        in_context = _N_FOLLOWS.match(text, match.end()) or (is_plain and _STAGING.search(lead))
        if (is_marked or (in_context and not _CLINICAL.search(lead))) and (value := stage.t_category(match[0].strip())):
            yield _whole_word(text, match, value)


def n_mentions(text: str) -> Iterator[Mention]:
    for match in stage.N_CATEGORY.finditer(text):
        lead = before(text, match.start(), 45)
        could_be_a_word = match["main"].isalpha() and not match["sub"]
        after_t = _T_PRECEDES.search(lead)
        if "p" in match["prefix"]:
            # In lower case, "Pn0" after "L0, V0" (no perineural invasion) is spelled like pN0.
            counts_nodes = match["main"] in "23" or match["sub"] or _COUNT_FOLLOWS.match(text, match.end())
            is_perineural = (match[0] == "pni" or _VESSEL_CODE.search(lead)) and not counts_nodes
            stated = not (could_be_a_word and " " in text[match.start() : match.end("main")]) and not is_perineural
        elif could_be_a_word:
            is_joined = lead[-1:].isalnum() or match.end() > match.end("main")
            stated = bool(after_t and (is_joined or _STAGE_ENDS.match(text, match.end())))
        else:
            stated = bool(after_t or _STAGING.search(lead))
        is_clinical = "p" not in match["prefix"] and _CLINICAL.search(lead[: after_t.start()] if after_t else lead)
        if stated and not is_clinical and (value := stage.n_category(match[0])):
            yield _whole_word(text, match, value)


_GLEASON = re.compile(
    r"gleason(?:(?!gleason|tertiary|percent|%|\. [a-z]\. (?!total|primary|secondary)).){0,50}?"
    rf"(?:(?:(?:10|[6-9])[ .=(]{{1,4}})?{PATTERNS.pattern}|(?<![\d/.])(?:10|[6-9])(?:110)?(?![\d%]|\.\d| ?[cm]m))"
)


def gleason_mentions(text: str) -> Iterator[Mention]:
    for match in _GLEASON.finditer(text):
        if value := gleason_score(match[0]):
            yield Mention(*match.span(), value)


_LEADING_RESULT = re.compile(
    r"(?:\b(?:positive|negative|equivocal)\.? (?:staining )?for\b(?:(?!positive|negative|tumor|carcinoma|malig"
    r"|metast)[^;:]){0,50}"
    rf"|{receptors.DENIAL})$"
)
_NOT_A_RESULT = re.compile(
    r"pending|will be|(?<!previously )order|control|defined|consider|request|to follow|criteria|guideline|scoring"
    r"|approved|\bif\b|patients"
    r"|lymph|margin|ki-?67|cadherin|receptors? assay will|using appropriate"
)
_REFERENCE_AFTER = re.compile(
    r"[ .:(=]{0,3}(?:[<>]=? ?\d+\.\d|is defined|if\b|when\b|=|, ?,?1 ?=|and negative|or negative|controls?\b)|/neg"
)
_REFERENCE_BEFORE = re.compile(
    r"(?:(?:\ba positive|\bif|criteria for|patients with)[ .:]{1,3}|(?:controls?|reference range"
    r"|normal ducts)\b[^.)]{0,40})$"
)
_HER2_GENE_RESULT = re.compile(
    r"\b[fcs]?ish\b[^.;]{0,30}?(?:(?:not |non-?)?amplified|negative|positive)"
    r"|(?:(?:not |non-?)?amplified|negative|positive) (?:by|on) [fcs]?ish\b|\b(?:not |non-?)amplified"
)
_ENDS_A_LIST = re.compile(r":|results?\b|\. $")
_RESULT_REACH = 90


def _receptor_span(text: str, marker: str, named: re.Match[str]) -> Span | None:
    lead = before(text, named.start(), 70)
    if _REFERENCE_BEFORE.search(lead):
        return None
    if sign := receptors.SIGN.match(text, named.end()):
        return named.start(), sign.end()
    leading = _LEADING_RESULT.search(lead)
    if leading and not re.match(r"(?: receptors?)? ?:", text[named.end() : named.end() + 14]):
        return named.start() - len(leading[0]), named.end()
    reach = named.end() + _RESULT_REACH
    if again := receptors.MARKERS[marker].search(text, named.end(), reach):
        # "Estrogen receptor (ER)" names it once.
        reach = (
            reach
            if text[again.start() - 1 : again.end() + 1] == f"({again[0]})" and marker != "her2"
            else again.start()
        )
    for other in receptors.MARKERS.values():
        # Another marker shares this one's result only where the two are listed together.
        for later in other.finditer(text, named.end(), reach):
            if _ENDS_A_LIST.search(text, named.end(), later.start()):
                reach = min(reach, later.start())
    worded = receptors.RESULT.search(text, named.end(), reach)
    figure = (receptors.HER2_SCORE if marker == "her2" else receptors.PERCENT).search(text, named.end(), reach)
    results = sorted((match for match in (worded, figure) if match), key=re.Match.start)
    if not results or _NOT_A_RESULT.search(text, named.end(), results[0].start()):
        return None
    if _REFERENCE_AFTER.match(text, results[0].end()):
        return None
    both = results[-1].start() - results[0].end() < 14 and (marker == "her2" or results[-1] is worded)
    return named.start(), results[-1 if both else 0].end()


def receptor_mentions(marker: str, text: str) -> Iterator[Mention]:
    for named in receptors.MARKERS[marker].finditer(text):
        if span := _receptor_span(text, marker, named):
            phrase = text[span[0] : span[1]]
            if marker != "her2":
                value = receptors.hormone_status(marker, phrase)
            else:
                value = receptors.her2_gene_status(phrase) or receptors.her2_status(phrase)
                gene = _HER2_GENE_RESULT.search(text, span[1], span[1] + 70)
                if gene and value == "equivocal" and (gene_value := receptors.her2_gene_status(gene[0])):
                    yield Mention(*gene.span(), gene_value)
            if value:
                yield Mention(*span, value)
