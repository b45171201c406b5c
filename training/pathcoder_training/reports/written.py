"""Reads the corpus's whole cases and frames. Their format is in corpus/README.md."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from pathcoder_training.findings.locate import locate_findings
from pathcoder_training.reports.example import Example, Span, Tumor
from pathcoder_training.reports.organs import CORPUS, SIDE_WORDS

_MARK = re.compile(r"\{(\w+?)(\d) ([^{}]*)\}")
_VERDICTS = {"doubtful": "doubtful", "nodiagnosis": "no_diagnosis"}
_NAMES_A_TUMOR = re.compile(r"(?i:omas?\b|emia|plasia|disease|carcinoid)|\b[A-Z]{3,4}\b")
_MARKED_QUESTIONS = {"h": "histology", "s": "site"}


@dataclass(frozen=True)
class Entry:
    kind: str
    # The header's words for each tumour.
    tumors: list[list[str]]
    body: str

    @property
    def verdict(self) -> str:
        return _VERDICTS.get(self.kind, "tumor" if self.tumors else "benign")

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
    examples = [
        unmark(entry.body, entry.verdict, dict(enumerate(entry.coded_tumors(), 1))) for entry in entries("cases")
    ]
    return [_with_findings(example) if len(example.tumors) == 1 else example for example in examples]


def unmark(marked: str, verdict: str, tumors: dict[int, Tumor]) -> Example:
    """Take the marks out of a text, and give their spans to the tumours whose numbers they bear."""
    spans: dict[tuple[str, int], list[Span]] = defaultdict(list)
    removed = 0
    for mark in _MARK.finditer(marked):
        start = mark.start() - removed
        spans[mark[1], int(mark[2])].append((start, start + len(mark[3])))
        removed += len(mark[0]) - len(mark[3])
    text = _MARK.sub(r"\3", marked)
    found, unsure = [], []
    for number, tumor in tumors.items():
        answers = tumor.answers | {
            _MARKED_QUESTIONS.get(name, name): each for (name, owner), each in spans.items() if owner == number
        }
        # A bare "tumor" or "malignant cells" is marked in some cases only, so it is taught neither way.
        repeats = answers.pop("m", [])
        named = [(start, end) for start, end in repeats if _NAMES_A_TUMOR.search(text[start:end])]
        unsure += [span for span in repeats if span not in named]
        mentions = [*answers.get("histology", ()), *named]
        answers["histology"] = mentions
        answers |= side_answer(text, tumor.side, answers.get("site", ()))
        found.append(replace(tumor, mentions=mentions, answers=answers))
    return Example(text, verdict, found, unsure)


def side_answer(text: str, side: str | None, sites: Sequence[Span]) -> dict[str, Sequence[Span]]:
    """The words for a side, the nearest to the site's phrase first."""
    if not side or not sites:
        return {}
    start, end = sites[0]
    spans = sorted(
        (each.span() for each in SIDE_WORDS[side].finditer(text)), key=lambda s: max(start - s[0], s[0] - end)
    )
    return {"laterality": spans} if spans else {}


def _with_findings(example: Example) -> Example:
    (tumor,) = example.tumors
    return replace(example, tumors=[replace(tumor, answers={**tumor.answers, **locate_findings(example.text, {})})])
