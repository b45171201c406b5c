"""Which answers agree with a label."""

from collections.abc import Sequence
from dataclasses import dataclass

from pathcoder.v1.gateway_pb2 import CodeReportResponse, Tumor
from pathcoder_training.reports.labelled import LabelledReport
from pathcoder_training.reports.todays_codes import names_the_organ_alone, todays_histology, todays_site
from pathcoder_training.reports.written import entries


@dataclass(frozen=True)
class Wanted:
    """One tumour's acceptable codes, from the label to today's code. A site may be a whole organ, such as "C50"."""

    sites: tuple[str, ...]
    histologies: tuple[str, ...]
    side: str = ""

    def accepts(self, axis: str, code: str) -> bool:
        return code.startswith(self.sites if axis == "site" else self.histologies)

    def todays(self, axis: str) -> str:
        return (self.sites if axis == "site" else self.histologies)[-1]

    def is_met_by(self, tumor: Tumor) -> bool:
        side = tumor.findings["laterality"].value if "laterality" in tumor.findings else ""
        right = all(self.accepts(axis, getattr(tumor, axis).candidates[0].code) for axis in ("site", "histology"))
        return right and not (side and self.side and side != self.side)


@dataclass(frozen=True)
class Case:
    text: str
    tumors: Sequence[Wanted]
    # A written case's kind, or "reviewed". A registry's report has none; its label names only the main tumour.
    kind: str = ""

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
        if self.kind in ("doubtful", "nodiagnosis"):
            return response.needs_review
        found = response.tumors if self.kind else response.tumors[:1]
        met = all(any(wanted.is_met_by(each) for each in found) for wanted in self.tumors)
        return met and len(found) == len(self.tumors) and not response.HasField("error")


def development_cases() -> list[Case]:
    """The corpus's model-written cases that are never trained on."""
    return [
        Case(
            entry.body,
            [Wanted(each.sites, each.histologies, each.side or "") for each in entry.coded_tumors()],
            entry.kind,
        )
        for entry in entries("development")
    ]
