"""Labels the procedure of a written or generated report, where its words leave no doubt."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from pathcoder_training.reports.draws import NothingFitsError
from pathcoder_training.reports.example import Example

_WORDS = {
    "biopsy": r"transurethral(?:\W+\w+){0,2}?\W+resection|\bTUR(?:BT?|P|T|-BT?|-P)?\b|biops|\bD ?& ?C\b|tru-?cut"
    r"|\bbx\b|curett|(?<!vascular )(?<!stromal )(?<!dense.)\bcores?\b|pipelle|\bpunch(?!ed)|trephine",
    "resection": r"(?:excision(?:al)?|cone|loop) biops|ectom(?:y|ies)|excis|(?<!un)resect(?!ab)|craniotomy|whipple"
    r"|enucleat|amputat|coni[sz]ation|\bLEEP|LLETZ|mucosal dissection|exenterat|debulk|cytoreduction|\bexplant"
    r"|knife cone|\bmohs|hartmann|extirpat|(?:surgical|total) removal|lap chole|extracapsular dissection"
    r"|(?-i:\b(?:EMR|ESD|MRM|RALP|TAH|TLH|BSO|TORS|TAMIS|WLE)\b)",
    "cytology": r"\bFNAC?\b|fine.needle|cytology|\bpap\b|washing|brushing|lavage|thinprep",
    "autopsy": r"autops|post.?mortem|necropsy",
}
PROCEDURE_WORDS = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _WORDS.items()), re.IGNORECASE)
_UNCLEAR = re.compile(
    r"\b[A-Z]{3,4}\b|(?i:shave|aspirat|smear|fluid|dissect|status post|s/p|previous|prior|recommend|advis|surgery"
    r"|operati|remov|ellipse|wedge|holep|cell block|cytometr|margin|evacuat|saucer|decortic|D&E|sampl)"
)
# Around the word for a procedure that was done earlier, or is yet to be done.
_OTHER_TIME_BEFORE = re.compile(
    r"\b(?:previous(?:ly)?|prior(?! to)|earlier|s/p|status post|recommend|advise|suggest|consider|awaiting|planned"
    r"|(?:deferred|prior) to)(?: [\w-]+){0,2} [\w-]*$",
    re.IGNORECASE,
)
_OTHER_TIME_AFTER = re.compile(
    r"\w*[ -](?:site|cavity|scar|tract|changes?|clip|proven)\b|\w*(?: [\w-]+){0,4} "
    r"(?:ago|in (?:19|20)\d\d|(?:is|are|be) (?:recommended|advised|suggested|planned|needed|required|considered))\b",
    re.IGNORECASE,
)
# Before the word for a procedure that may not be this report's, or not its tumour's.
_DOUBT_BEFORE = re.compile(
    r"\b(?:history|hx|clinical|indication|after|following|post|sentinel|no|not|if|for|await\w*)\b[^.\n]*$",
    re.IGNORECASE,
)
_REACH, _LONGEST_HEADING = 70, 200


def with_procedure(example: Example) -> Example:
    if example.procedure is not None or example.verdict == "no_diagnosis":
        return example
    return replace(example, procedure=_procedure(example))


def procedure_of_kind(rng: random.Random, procedures: Sequence[str], kind: str) -> str:
    if fitting := [each for each in procedures if _kind(each) == kind]:
        return rng.choice(fitting)
    raise NothingFitsError


@cache
def _kind(procedure: str) -> str | None:
    return _procedure(Example(procedure, "tumor"))


def _procedure(example: Example) -> str | None:
    text = example.text
    named = list(PROCEDURE_WORDS.finditer(text))
    current = [
        each
        for each in named
        if not _follows(_OTHER_TIME_BEFORE, each) and not _OTHER_TIME_AFTER.match(text, each.end())
    ]
    sure = [each for each in current if not _follows(_DOUBT_BEFORE, each)]
    values = example.tumors[0].values if example.tumors else {}
    # Only a resection gives a tumour both of these.
    is_staged = bool(values.get("pT") and values.get("nodes_examined"))
    if not named:
        return "resection" if is_staged else None if values.get("pT") or _UNCLEAR.search(text) else ""
    kinds = {each.lastgroup for each in current}
    if len(kinds) > 1:
        return "resection" if "autopsy" not in kinds and _kinds_at_site(example, sure) == {"resection"} else None
    return sure[0].lastgroup if sure and (kinds == {"resection"} or not is_staged) else None


def _follows(cue: re.Pattern[str], word: re.Match[str]) -> bool:
    return bool(cue.search(word.string, max(word.start() - _REACH, 0), word.start()))


def _kinds_at_site(example: Example, words: Sequence[re.Match[str]]) -> set[str | None]:
    """Those in the heading of the main tumour's specimen."""
    if not example.tumors or not (sites := example.tumors[0].answers.get("site")):
        return set()
    start = example.text.rfind("\n", 0, sites[0][0]) + 1
    end = f"{example.text}\n".index("\n", sites[0][1])
    return {each.lastgroup for each in words if start <= each.start() < end <= start + _LONGEST_HEADING}
