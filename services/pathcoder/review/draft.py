"""Reads the answer that the page sends while a case is being corrected, and says what is still wrong with it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pathcoder.errors import InputError
from pathcoder.limits import MAX_EVIDENCE_CHARS
from pathcoder.marrow.labels import implied_by
from pathcoder.phrase import Span
from pathcoder.reports.primaries import Coded
from pathcoder.reports.reportable import reportable
from pathcoder.review.catalogue import CODE_SHAPES, UNLISTED, Catalogue
from pathcoder.store.answer import AXES, Answer, TumorAnswer
from pathcoder.store.store import Case

MAX_TUMORS = 30
MAX_LABELS = 50
# Training files separate labels with , ; and |, mark doubt with ?, and keep "none" for what is not a marrow.
_LABEL = re.compile(r"(?!none$)\w[^,;|]{0,79}")


class FindingField(NamedTuple):
    title: str
    choices: tuple[str, ...] = ()
    pattern: str = ""
    example: str = ""


_RECEPTOR = ("positive", "negative", "equivocal")
# After treatment or recurrence.
_AFTER = "(?:yp|rp|yrp)?"
_COUNT = "0|[1-9][0-9]{0,2}"
FINDING_FIELDS = {
    "laterality": FindingField("Side", ("left", "right", "bilateral")),
    "grade": FindingField("Grade", ("G1", "G2", "G3", "G4", "GB", "GX", "low", "high")),
    "pT": FindingField("pT", pattern=_AFTER + "T(?:[0-4](?:mi|[a-e][1-3]?)?|a|is|X)", example="T2a"),
    "pN": FindingField("pN", pattern=_AFTER + r"N(?:[0-3](?:mi|[a-c])?(?:\((?:i|mol)[+-]\))?|X)", example="N1"),
    "gleason": FindingField("Gleason", tuple(map(str, range(2, 11)))),
    "nodes_positive": FindingField("Nodes +", pattern=_COUNT, example="2"),
    "nodes_examined": FindingField("Nodes seen", pattern=_COUNT, example="14"),
    "er": FindingField("ER", _RECEPTOR),
    "pr": FindingField("PR", _RECEPTOR),
    "her2": FindingField("HER2", _RECEPTOR),
}


def read_draft(given: Any, case: Case, catalogue: Catalogue) -> Answer:
    """It may be unfinished. Names, implied labels and what is reportable are filled in."""
    try:
        tumors = given["tumors"] if case.kind == "report" else []
        labels = [] if case.kind == "report" else given["labels"]
        if len(tumors) > MAX_TUMORS or len(labels) > MAX_LABELS:
            raise InputError(f"a case may have {MAX_TUMORS} tumours or {MAX_LABELS} labels at most")
        suggested = Answer.suggested(case.said)
        names = {
            getattr(tumor, axis): getattr(tumor, f"{axis}_name") for tumor in suggested.tumors for axis in AXES
        } | catalogue.names
        return Answer(
            tuple(_tumor(each, case.record.text, names, len(suggested.tumors)) for each in tumors),
            tuple(sorted(implied_by(each if each in suggested.labels else _label(each) for each in labels))),
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError("the answer is malformed; reload the page") from None


def faults(answer: Answer, case: Case) -> Iterator[str]:
    """Why the answer cannot be saved. A finding as the model spelled it always can."""
    from_model = {each for tumor in Answer.suggested(case.said).tumors for each in tumor.findings.items()}
    for number, tumor in enumerate(answer.tumors, 1):
        yield from (f"tumour {number} has no {axis}" for axis in AXES if not getattr(tumor, axis))
        for name, value in tumor.findings.items():
            field = FINDING_FIELDS[name]
            if not ((name, value) in from_model or value in field.choices or re.fullmatch(field.pattern, value)):
                example = field.example or field.choices[0]
                yield f"tumour {number}: write {field.title} as in {example}, or leave it empty"
        positive, examined = (tumor.findings.get(name, "") for name in ("nodes_positive", "nodes_examined"))
        if re.fullmatch(_COUNT, positive) and re.fullmatch(_COUNT, examined) and int(positive) > int(examined):
            yield f"tumour {number} has more positive nodes than were examined"


def _tumor(given: Any, text: str, names: dict[str, str], suggested_count: int) -> TumorAnswer:
    site, histology, origin = given["site"], given["histology"], given["origin"]
    findings = {name: _spelled(name, value) for name, value in given["findings"].items() if value.strip()}
    if (
        any(given[axis] != "" and not CODE_SHAPES[axis].fullmatch(given[axis]) for axis in AXES)
        or not findings.keys() <= FINDING_FIELDS.keys()
        or given["reportable"] not in ("", "yes", "no")
        or not (origin is None or (type(origin) is int and 0 <= origin < suggested_count))
    ):
        raise ValueError
    by_rule = site and histology and ("yes" if reportable(Coded(site, histology, "")) else "no")
    return TumorAnswer(
        site,
        names.get(site, UNLISTED),
        histology,
        names.get(histology, UNLISTED),
        findings,
        {name: _span(span, text) for name, span in given["evidence"].items() if name in (*AXES, *findings)},
        given["reportable"] or by_rule,
        origin,
    )


def _spelled(name: str, value: str) -> str:
    """A stage may be typed as 2a, t2A, pT2a or yT2a."""
    letter = {"pT": "t", "pN": "n"}.get(name)
    if letter and (stage := re.fullmatch(f"(y?r?)p?{letter}?([0-4a].*|is|x)", value.strip().lower())):
        return (stage[1] and f"{stage[1]}p") + letter.upper() + stage[2].replace("x", "X")
    return value.strip()


def _span(given: Any, text: str) -> Span:
    start, end = given
    if not (type(start) is type(end) is int and 0 <= start < end <= len(text)):
        raise ValueError
    if end - start > MAX_EVIDENCE_CHARS:
        raise InputError(f"evidence is a phrase of {MAX_EVIDENCE_CHARS} characters at most; select less")
    return start, end


def _label(given: str) -> str:
    name = " ".join(given.lower().split())
    if not (_LABEL.fullmatch(name) and name.isprintable()):
        raise InputError(
            "a label starts with a letter or digit, has up to 80 characters and no , ; or |, and is not “none”"
        )
    return name
