"""Which answers agree with a label."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.v1.gateway_pb2 import CodeReportResponse, Finding, Tumor
from pathcoder_training.reports.example import Example
from pathcoder_training.reports.labelled import LabelledReport
from pathcoder_training.reports.todays_codes import names_the_organ_alone, todays_histology, todays_site
from pathcoder_training.reports.written import entries

_ROUNDING = 0.02


@dataclass(frozen=True)
class Wanted:
    """One tumour's acceptable codes, from the label to today's code. A site may be a whole organ, such as "C50"."""

    sites: tuple[str, ...]
    histologies: tuple[str, ...]
    side: str = ""
    # What the page states, where that is known. Empty means that it does not.
    findings: Mapping[str, str] = field(default_factory=dict)

    def accepts(self, axis: str, code: str) -> bool:
        return code.startswith(self.sites if axis == "site" else self.histologies)

    def is_met_by(self, tumor: Tumor) -> bool:
        side = tumor.findings["laterality"].value if "laterality" in tumor.findings else ""
        right = all(self.accepts(axis, getattr(tumor, axis).candidates[0].code) for axis in ("site", "histology"))
        return right and not (side and self.side and side != self.side)


@dataclass(frozen=True)
class Case:
    text: str
    tumors: Sequence[Wanted]
    # A written case's kind, "reviewed" or "page". A registry's report has none; its label names only the main tumour.
    kind: str = ""
    # Empty where they are not known.
    case_finding: str = ""
    procedure: str = ""

    @classmethod
    def of_page(cls, page: Example) -> "Case":
        """A page that gives no codes, since it is unreadable or unclear, is of the kind "uncoded"."""
        wanted = [
            Wanted(
                each.sites,
                each.histologies,
                each.side or "",
                each.values and {"laterality": each.side or "", **each.values},
            )
            for each in page.tumors
        ]
        kind = "uncoded" if page.verdict in (None, "no_diagnosis") else "page"
        return cls(page.text, wanted, kind, page.case_finding, page.procedure or "")

    @classmethod
    def of(cls, report: LabelledReport) -> "Case":
        if not report.histology:
            return cls(report.text, [])
        if report.reviewed:
            sides = (each.findings.get("laterality", "") for each in report.reviewed)
            wanted = [
                Wanted((each.site,), (each.histology,), side) for each, side in zip(report.reviewed, sides, strict=True)
            ]
            return cls(report.text, wanted, "reviewed")
        site, histology = report.site, report.histology
        sites = (site, site[:3] if names_the_organ_alone(site) else site, todays_site(site, histology))
        return cls(report.text, [Wanted(sites, (histology, todays_histology(site, histology, report.text)))])

    def is_met_by(self, response: CodeReportResponse) -> bool:
        if self.kind in ("doubtful", "nodiagnosis", "uncoded"):
            return response.needs_review
        found = response.tumors if self.kind else response.tumors[:1]
        met = all(any(wanted.is_met_by(each) for each in found) for wanted in self.tumors)
        return met and len(found) == len(self.tumors) and not response.HasField("error")

    def compared_findings(self, response: CodeReportResponse) -> Iterator[tuple[str, str, Finding | None, bool]]:
        """For each finding of the main tumour that is stated or given: its name, label, answer, and if they agree."""
        for wanted in self.tumors[:1]:
            in_organ = [each for each in response.tumors if each.site.candidates[0].code[:3] == wanted.sites[0][:3]]
            tumor = next(iter(in_organ or response.tumors), Tumor())
            for name, label in wanted.findings.items():
                given = tumor.findings.get(name)
                if label or given:
                    yield name, label, given, bool(label and given and _is_same(name, given.value, label))


def _is_same(name: str, value: str, label: str) -> bool:
    if name in DECLARATIONS and DECLARATIONS[name].unit:
        return abs(float(value) - float(label)) <= _ROUNDING * float(label)
    return value == label


def development_cases() -> list[Case]:
    """The corpus's model-written cases that are never trained on."""
    return [
        Case(
            entry.body,
            [
                Wanted(each.sites, each.histologies, each.side or "")
                for each in entry.coded_tumors()
                if entry.kind != "known"
            ],
            entry.kind,
        )
        for entry in entries("development")
    ]
