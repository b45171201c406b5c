"""The answer that the page holds while a case is being corrected: how it starts, and how it is read."""

import re
from dataclasses import asdict, replace
from typing import Any

from pathcoder import registry
from pathcoder.dates import iso_date
from pathcoder.errors import InputError
from pathcoder.limits import MAX_EVIDENCE_CHARS
from pathcoder.marrow.labels import implied_by
from pathcoder.phrase import Span
from pathcoder.review.catalogue import CODE_SHAPES, UNLISTED, Catalogue
from pathcoder.review.fields import FIELDS, applies
from pathcoder.store.answer import AXES, CASE_FINDINGS, PROCEDURES, Answer, TumorAnswer
from pathcoder.store.store import Case

MAX_TUMORS = 30
MAX_LABELS = 50
# Training files separate labels with , ; and |, mark doubt with ?, and keep "none" for what is not a marrow.
_LABEL = re.compile(r"(?!none$)\w[^,;|]{0,79}")


def opening_draft(case: Case) -> dict[str, Any]:
    """*Reportable* is left to follow the codes, unless a reviewer or a registry's own list has set it otherwise."""

    def loosened(tumor: TumorAnswer) -> TumorAnswer:
        follows = tumor.reportable == _by_rule(tumor.site, tumor.histology, case)
        return replace(tumor, reportable="") if follows or (tumor.reportable == "no" and not case.decided) else tumor

    answer = case.answer
    procedure = Answer.suggested(case.said).procedure if answer.procedure is None else answer.procedure
    return asdict(replace(answer, tumors=tuple(map(loosened, answer.tumors)), procedure=procedure))


def read_draft(given: Any, case: Case, catalogue: Catalogue) -> Answer:
    """It may be unfinished. Names, implied labels and what is reportable are filled in."""
    suggested = Answer.suggested(case.said)
    try:
        if len(given["tumors"]) > MAX_TUMORS or len(given["labels"]) > MAX_LABELS:
            raise InputError(f"a case may have {MAX_TUMORS} tumours or {MAX_LABELS} labels at most")
        if case.kind == "synopsis":
            labels = (each if each in suggested.labels else _label(each) for each in given["labels"])
            return Answer(labels=tuple(sorted(implied_by(labels))))
        finding, procedure = given["case_finding"], given["procedure"]
        if finding not in ("", *CASE_FINDINGS) or procedure not in ("", suggested.procedure, *PROCEDURES):
            raise ValueError
        tumors = tuple(_tumor(each, case, suggested, catalogue) for each in given["tumors"])
        return Answer(tumors, case_finding=finding, procedure=procedure)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError("the answer is malformed; reload the page") from None


def earlier_tumors(case: Case) -> list[TumorAnswer]:
    """The model's, and those of every decision."""
    answers = [Answer.suggested(case.said), *(each.answer for each in case.decisions if each.answer)]
    return [tumor for answer in answers for tumor in answer.tumors]


def _tumor(given: Any, case: Case, suggested: Answer, catalogue: Catalogue) -> TumorAnswer:
    site, histology, origin = given["site"], given["histology"], given["origin"]
    earlier = earlier_tumors(case)
    if (
        any(given[axis] != "" and not CODE_SHAPES[axis].fullmatch(given[axis]) for axis in AXES)
        or not given["findings"].keys() <= {*FIELDS, *(name for each in earlier for name in each.findings)}
        or given["reportable"] not in ("", "yes", "no")
        or not (origin is None or (type(origin) is int and 0 <= origin < len(suggested.tumors)))
    ):
        raise ValueError
    alike = [each for each in earlier if (each.site, each.histology) == (site, histology)]
    findings = {
        name: value if any(each.findings.get(name) == value for each in earlier) else _spelled(name, value)
        for name, value in sorted(given["findings"].items())
        # What an earlier release gave for these very codes is kept, and shown.
        if value.strip() and (applies(name, site, histology) or any(name in each.findings for each in alike))
    }
    values = {"site": site, "histology": histology, **findings}
    spans = {name: _span(span, case.record.text) for name, span in given["evidence"].items() if name in values}
    # A phrase stands for the value that it was found for. Only a reviewer's mark gives it to another.
    evidence = {
        name: span
        for name, span in spans.items()
        if name in given.get("marked", ())
        or any(each.evidence.get(name) == span and _value(each, name) == values[name] for each in earlier)
    }
    names = {getattr(each, axis): getattr(each, f"{axis}_name") for each in suggested.tumors for axis in AXES}
    site_name, histology_name = (catalogue.names.get(each) or names.get(each, UNLISTED) for each in (site, histology))
    reportable = given["reportable"] or _by_rule(site, histology, case)
    known = bool(given.get("known"))
    return TumorAnswer(site, site_name, histology, histology_name, findings, evidence, reportable, origin, known)


def _value(tumor: TumorAnswer, name: str) -> str | None:
    return getattr(tumor, name) if name in AXES else tumor.findings.get(name)


def _by_rule(site: str, histology: str, case: Case) -> str:
    if not (site and histology):
        return ""
    tumor = registry.Tumor(site, histology, date=iso_date(case.record.collection_date))
    return "yes" if registry.reportable(tumor) else "no"


def _spelled(name: str, typed: str) -> str:
    """What is no value stays as typed, so that it can be mended."""
    return FIELDS[name].spelled(typed) or typed.strip()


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
