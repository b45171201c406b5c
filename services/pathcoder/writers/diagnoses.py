"""A result as a registry reads it: the report, and each tumour's values with the phase that they belong to."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pathcoder import registry
from pathcoder.dates import iso_date
from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.readers import Record
from pathcoder.v1.gateway_pb2 import CodeReportResponse, Tumor
from pathcoder.writers.abstracts import CLINICAL, PATHOLOGICAL, POST_THERAPY, RECURRENCE, Member, Primary, Report, Value

DIAGNOSIS, METASTASIS, KNOWN_CANCER = "diagnosis", "metastasis", "known_cancer"
REPORTABILITY_UNKNOWN = "reportability_unknown"

_PHASES = {"biopsy": CLINICAL, "cytology": CLINICAL, "resection": PATHOLOGICAL, "autopsy": PATHOLOGICAL}
_TRANSURETHRAL = registry.Codes("C61 C65-C68")
# "Metastatic" among the few words before a tumour's name, within it, or straight after it.
_SPREAD_BEFORE = re.compile(r"\bmetasta(?:tic|s[ie]s)\b(?:[ \t-]+\w+){0,5}[ \t,-]*\Z", re.IGNORECASE)
_SPREAD_WITHIN = re.compile(r"\bmetasta(?:tic|s[ie]s)\b", re.IGNORECASE)
_SPREAD_AFTER = re.compile(r"[ ,(]{1,3}metasta(?:tic|s[ie]s)\b(?! (?:to|in)\b)", re.IGNORECASE)
_NEARBY_CHARS = 80


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """One tumour of one report."""

    key: str
    report: Report
    role: str
    reportable: str
    site: Value
    histology: Value
    laterality: Value | None
    findings: Mapping[str, Value]
    tumor: registry.Tumor

    @property
    def phase(self) -> str:
        return self.histology.phase

    @property
    def review_reasons(self) -> tuple[str, ...]:
        is_open = self.role != KNOWN_CANCER and self.reportable not in ("yes", "no")
        return self.report.review_reasons or (REPORTABILITY_UNKNOWN,) * is_open

    def alone(self) -> Primary:
        """As a primary that has no other report."""
        is_dated = self.report.date and self.role != KNOWN_CANCER
        return Primary(
            self.site,
            self.histology,
            self.laterality,
            Value(self.report.date, self.report) if is_dated else None,
            self.findings,
            {self.phase: self.of_phase()} if self.phase else {},
            (Member(self.key, self.report, self.role, ""),),
            self.review_reasons,
            is_settled=not self.review_reasons and self.role != KNOWN_CANCER,
        )

    def of_phase(self) -> dict[str, Value]:
        apart = {name: each for name, each in self.findings.items() if DECLARATIONS[name].naaccr.get("apart")}
        return apart | ({"histology": self.histology} if self.role == DIAGNOSIS else {})


def report_of(record: Record, response: CodeReportResponse) -> Report:
    has_failed = response.HasField("error")
    reasons = tuple(response.review_reasons or ["unchecked"]) if response.needs_review else ()
    date = iso_date(record.collection_date)
    return Report(
        id=record.id,
        has_number=bool(record.given_id),
        patient=record.patient,
        date=date,
        unread_date="" if date else record.collection_date,
        status=record.status or response.report_status,
        case_finding="unsure" if has_failed else response.case_finding,
        procedure=response.procedure,
        review_reasons=("failed_report",) if has_failed else reasons,
        model_version=response.model_version,
        digest=hashlib.sha256(" ".join(record.text.split()).encode(errors="replace")).hexdigest(),
    )


def diagnoses_of(record: Record, response: CodeReportResponse, report: Report) -> Iterator[Diagnosis]:
    """The tumours, in order, and then the known cancers."""
    for tumor in response.tumors:
        yield _diagnosis(record, report, tumor, METASTASIS if _is_metastasis(record.text, tumor) else DIAGNOSIS)
    for tumor in response.known_cancers:
        yield _diagnosis(record, report, tumor, KNOWN_CANCER)


def is_cleared(report: Report, diagnoses: Sequence[Diagnosis]) -> bool:
    """Whether a registry need never see the report. A result from before case finding is judged by its tumours."""
    if report.status or report.review_reasons or any(each.reportable != "no" for each in diagnoses):
        return False
    return report.case_finding in ("not_reportable", "")


def _diagnosis(record: Record, report: Report, tumor: Tumor, role: str) -> Diagnosis:
    phase = _phase(report.procedure, tumor)
    is_sure = not report.review_reasons and (role == KNOWN_CANCER or tumor.reportable in ("yes", "no"))

    def value(value: str, name: str = "", evidence: str = "") -> Value:
        return Value(value, report, phase, name, evidence, is_sure)

    site, histology = tumor.site.candidates[0], tumor.histology.candidates[0]
    # Some diagnoses have changed their behaviour over the years.
    code = registry.reportability(registry.Tumor(site.code, histology.code, date=report.date)).histology
    stated = {name: each.value for name, each in tumor.findings.items()}
    side = stated.get("laterality")
    names = (record.patient.facility, record.patient.record_number, report.id, report.digest)
    key = hashlib.sha256(ascii((*names, report.date, site.code, histology.code, side)).encode()).hexdigest()[:20]
    return Diagnosis(
        key,
        report,
        role,
        tumor.reportable,
        value(site.code, site.name, tumor.site.evidence.text),
        value(code, histology.name, tumor.histology.evidence.text),
        value(side) if side else None,
        {
            name: value(spelled)
            for name, declared in DECLARATIONS.items()
            if name in stated and (role != METASTASIS or declared.naaccr.get("of_metastasis"))
            if (spelled := declared.spelled(stated[name]))
        },
        registry.Tumor(site.code, code, side, report.date),
    )


def _site(tumor: Tumor) -> str:
    return tumor.site.candidates[0].code


def _phase(procedure: str, tumor: Tumor) -> str:
    stages = "".join(tumor.findings[name].value[:2] for name in ("pT", "pN", "pM") if name in tumor.findings)
    if "r" in stages:
        return RECURRENCE
    # A stage shows a resection, but for the pT of a transurethral specimen, which is a biopsy.
    is_staged = "pN" in tumor.findings or ("pT" in tumor.findings and not _TRANSURETHRAL.has_site(_site(tumor)))
    phase = _PHASES.get(procedure, PATHOLOGICAL if is_staged else "")
    return POST_THERAPY if "y" in stages and phase != CLINICAL else phase


def _is_metastasis(text: str, tumor: Tumor) -> bool:
    """A metastasis is coded to its primary's site, so only its wording tells it from the primary tumour."""
    if _site(tumor) == registry.UNKNOWN_PRIMARY:
        return True
    named = tumor.histology.evidence
    if "pT" in tumor.findings or not named.text:
        return False
    return bool(
        _SPREAD_WITHIN.search(named.text)
        or _SPREAD_BEFORE.search(text, max(named.start - _NEARBY_CHARS, 0), named.start)
        or _SPREAD_AFTER.match(text, named.end)
    )
