"""Scores a bundle's answers: codes, spans, findings, and what passes without review."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sklearn.metrics import f1_score

import pathcoder
from pathcoder.reports.coder import CANDIDATE_COUNT
from pathcoder.reports.flow import FINDINGS
from pathcoder.reports.questions import CORE_QUESTIONS
from pathcoder.v1.gateway_pb2 import CodeReportResponse
from pathcoder_training.reports.agreement import Case
from pathcoder_training.reports.example import Example
from pathcoder_training.reports.labelled import LabelledReport
from pathcoder_training.terminology.labels import Labels
from pathcoder_training.terminology.tree import words

AXES = ("site", "histology")
# As in the caBERTnet paper: a code is culled if it has fewer training reports than this.
_CULLING_COUNTS = range(0, 40, 5)
_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97)

Figures = dict[str, Any]


def share(flags: Iterable[float]) -> float | None:
    values = list(flags)
    return round(sum(values) / len(values), 3) if values else None


def code_scores(cases: Sequence[Case], responses: Sequence[CodeReportResponse], labels: Labels) -> Figures:
    """For the main tumour of each case that has one."""
    pairs = [(case, response) for case, response in zip(cases, responses, strict=True) if len(case.tumors) == 1]
    known = {each["code"]: each for each in (*labels.sites, *labels.histologies)}
    return {axis: _axis_scores(axis, pairs, known) for axis in AXES} if pairs else {}


def _axis_scores(axis: str, pairs: Sequence[tuple[Case, CodeReportResponse]], known: Mapping[str, Figures]) -> Figures:
    rows = []
    for case, response in pairs:
        (wanted,) = case.tumors
        label = (wanted.sites if axis == "site" else wanted.histologies)[0]
        codes = [each.code for tumor in response.tumors[:1] for each in getattr(tumor, axis).candidates]
        rows.append((label, [label if wanted.accepts(axis, code) else code for code in codes] or ["none"]))

    def top(least_reports: int) -> list[float | None]:
        kept = [(label, codes) for label, codes in rows if known.get(label, {}).get("reports", 0) >= least_reports]
        return [share(label in codes[:rank] for label, codes in kept) for rank in range(1, CANDIDATE_COUNT + 1)]

    def group(code: str) -> str:
        return str(known.get(code, {}).get("group", code))

    true, said = [label for label, _ in rows], [codes[0] for _, codes in rows]
    return {
        "top_1_to_5": top(0),
        "group": share(group(one) == group(other) for one, other in zip(true, said, strict=True)),
        "macro_f1": round(float(f1_score(true, said, labels=sorted(set(true)), average="macro")), 3),
        "top_1_to_5_by_least_training_reports": {count: top(count) for count in _CULLING_COUNTS},
    }


def review_scores(cases: Sequence[Case], responses: Sequence[CodeReportResponse]) -> Figures:
    """What passes without review as calibrated, and what would pass at other thresholds."""
    rows = [(case, each, case.is_met_by(each)) for case, each in zip(cases, responses, strict=True)]

    def passing(passes: Iterable[bool]) -> Figures:
        kept = [row for row, passed in zip(rows, passes, strict=True) if passed]
        dismissed = sum(bool(case.tumors) and not each.tumors for case, each, _ in kept)
        right = share(right for _, _, right in kept)
        return {"coverage": round(len(kept) / len(rows), 3), "accuracy": right, "cancers_dismissed": dismissed}

    eligible = [not each.HasField("error") and set(each.review_reasons) <= {"low_confidence"} for each in responses]
    by_kind = defaultdict(list)
    for case, _, right in rows:
        by_kind[case.kind or "reports"].append(right)
    return {
        "whole_answer": {kind: share(flags) for kind, flags in by_kind.items()},
        "without_review": passing(not each.needs_review for each in responses),
        "by_threshold": {
            threshold: passing(
                ok and each.confidence >= threshold for ok, each in zip(eligible, responses, strict=True)
            )
            for threshold in _THRESHOLDS
        },
    }


def page_scores(cases: Sequence[Case], responses: Sequence[CodeReportResponse]) -> Figures:
    """Against what each page says. Pages that give no codes count for case finding alone."""
    pairs = list(zip(cases, responses, strict=True))
    coded = [(case, each) for case, each in pairs if case.kind == "page"]
    cancers = [(case, each) for case, each in coded if case.tumors]

    def has_main(axis: str, case: Case, response: CodeReportResponse) -> bool:
        given = (getattr(each, axis).candidates[0].code for each in response.tumors[: len(case.tumors)])
        return any(case.tumors[0].accepts(axis, code) for code in given)

    def has_organs(case: Case, response: CodeReportResponse) -> bool:
        organs = [each.site.candidates[0].code[:3] for each in response.tumors]
        return len(organs) == len(case.tumors) and all(any(s[:3] in organs for s in w.sites) for w in case.tumors)

    return {
        "whole_answer": share(case.is_met_by(each) for case, each in coded),
        **{axis: share(has_main(axis, *pair) for pair in cancers) for axis in AXES},
        "needs_no_review": share(not each.needs_review for _, each in cancers),
        "right_among_those": share(case.is_met_by(each) for case, each in cancers if not each.needs_review),
        "cancers_dismissed": sum(not each.needs_review and not each.tumors for _, each in cancers),
        "several_found": share(has_organs(case, each) for case, each in cancers if len(case.tumors) > 1),
        "case_finding": _confusion((case.case_finding, each.case_finding) for case, each in pairs),
        "procedure": _confusion((case.procedure, each.procedure or "none") for case, each in coded),
        "findings": _stated_scores(coded),
    }


def _confusion(pairs: Iterable[tuple[str, str]]) -> dict[str, Counter[str]]:
    """For each label, how often each answer was given."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for label, said in pairs:
        if label:
            counts[label][said] += 1
    return counts


def _stated_scores(pairs: Sequence[tuple[Case, CodeReportResponse]]) -> Figures:
    """`found` is the share of the stated values that are given rightly, and `right` that of the given ones."""
    stated: dict[str, list[bool]] = defaultdict(list)
    given: dict[str, list[bool]] = defaultdict(list)
    for case, response in pairs:
        for name, label, finding, is_right in case.compared_findings(response):
            for key in ("all", name):
                stated[key] += [is_right] * bool(label)
                given[key] += [is_right] * bool(finding)
    return {
        name: {"stated": len(each), "found": share(each), "right": share(given[name])} for name, each in stated.items()
    }


def span_scores(pairs: Iterable[tuple[str, Sequence[str]]]) -> Figures:
    """SQuAD's exact match and F1 of each phrase against the best of its wanted phrases. No phrase is ""."""
    scores = [max(_overlap(given, each) for each in wanted or [""]) for given, wanted in pairs]
    return {
        "count": len(scores),
        "exact_match": share(each for _, each in scores),
        "f1": share(each for each, _ in scores),
    }


def question_scores(examples: Sequence[Example], models: Path | None) -> Figures:
    with pathcoder.load(models) as client:
        return span_scores(
            (
                client.ask(CORE_QUESTIONS.get(key, key), example.text).answer.text,
                [example.text[start:end] for start, end in spans],
            )
            for example in examples
            for tumor in example.tumors
            for key, spans in tumor.answers.items()
        )


def evidence_scores(located: Sequence[Example], responses: Sequence[CodeReportResponse]) -> Figures:
    """The evidence against the one phrase that distant supervision locates for each label."""
    return {
        axis: span_scores(
            (getattr(response.tumors[0], axis).evidence.text if response.tumors else "", [example.text[start:end]])
            for example, response in zip(located, responses, strict=True)
            for tumor in example.tumors
            for start, end in tumor.answers.get(axis, ())[:1]
        )
        for axis in AXES
    }


def finding_scores(
    reports: Sequence[LabelledReport], responses: Sequence[CodeReportResponse], labels: Labels
) -> Figures:
    """How often each labelled finding is given, and how often it is then right. Stages compare by main category."""
    figures = {}
    for name in FINDINGS:
        pairs = [
            (response.tumors[0].findings.get(name) if response.tumors else None, report.findings[name])
            for report, response in zip(reports, responses, strict=True)
            if not report.findings.get(name, "X").endswith("X")
            and (name != "laterality" or report.site in labels.paired)
        ]
        right = [_comparable(name, given.value) == _comparable(name, label) for given, label in pairs if given]
        if pairs:
            figures[name] = {"given": round(len(right) / len(pairs), 3), "right": share(right)}
    return figures


def _comparable(name: str, value: str) -> str:
    return value.lower().lstrip("yrp")[:2] if name in ("pT", "pN") else value.lower()


def _overlap(given: str, wanted: str) -> tuple[float, bool]:
    one, other = words(given), words(wanted)
    shared = (Counter(one) & Counter(other)).total()
    return 2 * shared / (len(one) + len(other)) if one or other else 1.0, one == other
