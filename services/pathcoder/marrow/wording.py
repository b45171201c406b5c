"""Finds the phrases of wording.toml that a report affirms of this marrow."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pathcoder.limits import MAX_EVIDENCE_CHARS
from pathcoder.marrow.counts.declaration import Source
from pathcoder.marrow.counts.reader import Differential
from pathcoder.phrase import Span

_CLAUSE_END = re.compile(r"[.;](?=\s|\Z)|\n(?![a-z])|\n(?=[^\n]*:)|\t| \| ")
_DENIAL_BEFORE = re.compile(
    r"(?:\b(?:no|not|without|neither|nor|never|negative for|free (?:of|from)|absence of|lack(?:s|ed|ing)?|fail(?:s"
    r"|ed)? to|exclud\w+"
    r"|rul\w+ out|r/o|against|rather than|unlike|query|suspected|history of|treated for|(?:look\w*|test\w*|stain\w*"
    r"|sent|search\w*|cultures?) for"
    r"|resolution of|recover\w+ from)\b|\bquery:|\?)(?:(?!\b(?:but|however|although|except|apart)\b)[^:])*\Z",
    re.IGNORECASE,
)
# Cells that stain for a marker have it. Sections that were stained for it were only tested.
_STAINING = re.compile(
    r"(\b(?:cells|\w*(?:blasts|cytes)|infiltrates?|population|aggregates?)\b(?:(?!\b(?:were|was|are|is|be|been)\b)[^:,])*?)"
    r"\bstain(?:ed|s|ing)? for\b",
    re.IGNORECASE,
)
_DENIAL_AFTER = re.compile(
    r"(?:(?!\b(?:with|but|and no|in|seen|present|positive)\b)[^:(\d])*?(?:[:(-]\s*no\b(?! [a-z])|(?::\s*|\(|\b)(?:not"
    r"|nil|none|absent"
    r"|negative|neg|excluded|ruled out|unlikely|pending|suspected|considered|advised|resolved)\b)",
    re.IGNORECASE,
)
_PLAIN_DENIAL = re.compile(r"\b(?:no|without|negative for) (?:(?:evidence of|increase in|or) )?\Z", re.IGNORECASE)
_REACH = 160


class Neoplasm(NamedTuple):
    counts: Mapping[str, float]
    names: re.Pattern[str]
    signs: re.Pattern[str] | None


def _pattern(entries: Sequence[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?=\w)(?:{'|'.join(entries)})", re.IGNORECASE)


_DECLARED = tomllib.loads(Path(__file__).with_name("wording.toml").read_text("utf-8"))
ABNORMAL = _pattern([*_DECLARED["organisms"], *_DECLARED["abnormal"]])
MANY_BLASTS, CLONAL = (_pattern(_DECLARED[each]) for each in ("many_blasts", "clonal"))
_ORGANISMS, _EATEN_BLOOD_CELLS = (_pattern(_DECLARED[each]) for each in ("organisms", "eaten_blood_cells"))
_NEOPLASMS = {
    label: Neoplasm(
        entry.get("counts", {}),
        _pattern(
            [*entry["names"], *_DECLARED["disease"], *_DECLARED["many_blasts"] * ("blasts" in entry.get("counts", {}))]
        ),
        _pattern(entry["signs"]) if "signs" in entry else None,
    )
    for entry in _DECLARED["neoplasms"]
    for label in entry["labels"]
}


class Wording:
    def __init__(self, text: str, differential: Differential) -> None:
        self._text, self._differential = text, differential

    def affirmed(self, pattern: re.Pattern[str]) -> Span | None:
        """The clause of the first match that is not denied, nor in the history."""
        for match in pattern.finditer(self._text):
            start, end = self.clause(match.span())
            before = _STAINING.sub(r"\1show", self._text[start : match.start()])
            is_denied = _DENIAL_BEFORE.search(before) or _DENIAL_AFTER.match(self._text, match.end(), end)
            if not is_denied and self._differential.sources.at(match.start()) != Source.EARLIER:
                return start, end
        return None

    def supports(self, label: str) -> bool:
        """Whether a count or a phrase speaks for a neoplasm, or for haemophagocytosis beside organisms."""
        if label == "hemophagocytosis":
            return not self.affirmed(_ORGANISMS) or bool(_EATEN_BLOOD_CELLS.search(self._text))
        if label not in _NEOPLASMS:
            return True
        counts, names, signs = _NEOPLASMS[label]
        stated = [(each, least) for name, least in counts.items() for each in self._differential.of_marrow(name)]
        if any(each.most >= least for each, least in stated):
            return True
        if signs and any(each.name == next(iter(counts)) for each, _ in stated):
            return bool(self.affirmed(names))
        # No count speaks against it, so only a plain denial does.
        found = (match.start() for pattern in (names, signs) if pattern for match in pattern.finditer(self._text))
        return any(not _PLAIN_DENIAL.search(self._text, max(start - _REACH, 0), start) for start in found)

    def clause(self, span: Span) -> Span:
        """The sentence or line around a stretch, short enough to be evidence."""
        text, room = self._text, max(MAX_EVIDENCE_CHARS - (span[1] - span[0]), 0)
        first = max(span[0] - min(_REACH, room), 0)
        start = max(
            (each.end() for each in _CLAUSE_END.finditer(text, first, span[0] + 1) if each.end() <= span[0]),
            default=first,
        )
        start += len(text[start : span[0]]) - len(text[start : span[0]].lstrip())
        last = min(start + MAX_EVIDENCE_CHARS, len(text))
        after = _CLAUSE_END.search(text, min(span[1], last))
        return start, start + len(text[start : min(after.start() if after else last, last)].rstrip())
