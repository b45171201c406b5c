"""Reads the corpus's whole cases and frames. Their format is in corpus/README.md."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder_training.findings.grammar import write
from pathcoder_training.findings.tallies import Tally, with_tallies
from pathcoder_training.reports.example import Example, Span, Tumor
from pathcoder_training.reports.organs import CORPUS, SIDE_WORDS

MARK = re.compile(r"\{([^ {}]+) ([^{}]*)\}")
_TAG = re.compile(r"(\w+)(\d)(?:=([^,]+))?")
_VERDICTS = {"doubtful": "doubtful", "nodiagnosis": "no_diagnosis", "known": "known_cancer"}
# In these kinds, a finding that has no mark is not stated.
FULLY_MARKED = ("abstract", "known")
_NAMES_A_TUMOR = re.compile(r"(?i:omas?\b|emia|plasia|disease|carcinoid)|\b[A-Z]{3,4}\b")


@dataclass(frozen=True)
class Entry:
    kind: str
    # The header's words for each tumour.
    tumors: list[list[str]]
    body: str

    @property
    def verdict(self) -> str:
        return _VERDICTS.get(self.kind, "tumor" if self.tumors else "benign")

    def example(self) -> Example:
        return unmark(self.body, self.verdict, dict(enumerate(self.coded_tumors(), 1)), self.kind in FULLY_MARKED)

    def coded_tumors(self) -> list[Tumor]:
        return [
            Tumor(tuple(sites.split(",")), tuple(histologies.split(",")), "".join(side))
            for sites, histologies, *side in self.tumors
        ]


def entries(folder: str) -> Iterator[Entry]:
    for path in sorted(CORPUS.glob(f"{folder}/*.txt")):
        for block in re.split(r"^## ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            header, _, body = block.partition("\n")
            kind, *tumors = header.split("|")
            yield Entry(kind.strip(), [each.split() for each in tumors], body.strip())


@cache
def cases() -> list[Example]:
    return [each.example() for each in entries("cases")]


@cache
def _patterns() -> list[Entry]:
    return list(entries("patterns"))


def patterned_case(rng: random.Random) -> Example:
    """One wording of a case that teaches a rule, which a single written case would be too rare to teach."""
    pattern = rng.choice(_patterns())
    return replace(pattern, body=write(rng, [pattern.body], {})).example()


def unmark(marked: str, verdict: str, tumors: dict[int, Tumor], fully_marked: bool = False) -> Example:
    """Take the marks out of a text, and give their spans and values to the tumours whose numbers they bear."""
    marks: dict[int, dict[str, list[tuple[Span, str]]]] = defaultdict(lambda: defaultdict(list))
    removed = 0
    for mark in MARK.finditer(marked):
        start = mark.start() - removed
        for name, number, value in _TAG.findall(mark[1]):
            marks[int(number)][name].append(((start, start + len(mark[2])), value))
        removed += len(mark[0]) - len(mark[2])
    text = MARK.sub(r"\2", marked)
    found, unsure = [], []
    for number, tumor in tumors.items():
        sites, names, repeats = ([span for span, _ in marks[number].get(name, ())] for name in "shm")
        # A bare "tumor" or "malignant cells" is marked in some cases only, so it is taught neither way.
        named = [(start, end) for start, end in repeats if _NAMES_A_TUMOR.search(text[start:end])]
        echoes = [span for span in repeats if span not in named]
        unsure += echoes
        answers = {"site": sites, "histology": [*names, *named], **side_answer(text, tumor.side, sites)}
        tumor = replace(tumor, mentions=answers["histology"], echoes=echoes, answers=answers)
        found.append(_with_findings(tumor, text, marks[number], fully_marked))
    procedure = next((value for _, value in marks[1].get("procedure", ())), None)
    return Example(text, verdict, found, unsure, procedure=procedure)


def _with_findings(tumor: Tumor, text: str, marks: Mapping[str, list[tuple[Span, str]]], fully_marked: bool) -> Tumor:
    values = dict.fromkeys(DECLARATIONS if fully_marked else (), "")
    answers: dict[str, Sequence[Span]] = dict.fromkeys(values, ())
    for name in DECLARATIONS.keys() & marks.keys():
        values[name], answers[name] = marks[name][-1][1], [span for span, _ in marks[name]]
    tumor = replace(tumor, answers=tumor.answers | answers)
    for counted in ("nodes", "cores"):
        names = (f"{counted}_positive", f"{counted}_examined")
        if any(value == "?" for _, value in marks.get(counted, ())):
            values |= dict.fromkeys(names, "?")
        elif counted in marks:
            tallies = [Tally(*span, *(int(n) if n else None for n in pair.split("/"))) for span, pair in marks[counted]]
            tumor = with_tallies(tumor, text, counted, tallies, [span for span, _ in marks.get(f"{counted}_again", ())])
            for name, counts in zip(names, list(zip(*tallies, strict=True))[2:], strict=True):
                given = [count for count in counts if count is not None]
                values[name] = "?" if values.get(name) == "?" else str(sum(given)) if given else ""
    return replace(
        tumor,
        values={
            name: value and (DECLARATIONS[name].spelled(value) or value)
            for name, value in values.items()
            if value != "?"
        },
        answers={name: spans for name, spans in tumor.answers.items() if values.get(name) != "?"},
    )


def side_answer(text: str, side: str | None, sites: Sequence[Span]) -> dict[str, Sequence[Span]]:
    """The words for a side, the nearest to the site's phrase first."""
    if not side or not sites:
        return {}
    start, end = sites[0]
    spans = sorted(
        (each.span() for each in SIDE_WORDS[side].finditer(text)), key=lambda s: max(start - s[0], s[0] - end)
    )
    return {"laterality": spans} if spans else {}
