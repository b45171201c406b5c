"""What the registry formats hold: a patient's primaries, whether they come from one report or from many."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pathcoder.readers import Patient
from pathcoder.registry import Tumor

# When a specimen was taken, as a registry counts it. A value of no known phase has "".
CLINICAL, PATHOLOGICAL, POST_THERAPY, RECURRENCE = "clinical", "pathological", "post_therapy", "recurrence"
RESECTED = (PATHOLOGICAL, POST_THERAPY)


@dataclass(frozen=True, slots=True)
class Report:
    """One version of a report, without its text."""

    id: str
    # False where the input gave no id, and its place stands in.
    has_number: bool
    patient: Patient = field(repr=False)
    # Of the specimen: 2025-01-06, 2025-01, 2025 or empty.
    date: str
    # The input's spelling, where it could not be read.
    unread_date: str
    status: str
    case_finding: str
    procedure: str
    # Empty where it needs no review.
    review_reasons: tuple[str, ...]
    model_version: str
    # Of the text, however it is spaced. It tells two versions apart.
    digest: str


@dataclass(frozen=True, slots=True)
class Value:
    value: str
    report: Report
    phase: str = ""
    # A code's name.
    name: str = ""
    evidence: str = ""
    # False where only a report that needs review gives it.
    is_sure: bool = True
    # The other reports whose counts are in a total.
    added: tuple[Report, ...] = ()


@dataclass(frozen=True, slots=True)
class Member:
    """One report's tumour in a primary."""

    # Names it in an overruling. It stays the same for as long as the report's text and the tumour's codes do.
    key: str
    report: Report
    # "diagnosis", "metastasis" or "known_cancer".
    role: str
    # What placed it here.
    rule: str


@dataclass(frozen=True, slots=True)
class Primary:
    site: Value
    histology: Value
    laterality: Value | None
    date_of_diagnosis: Value | None
    findings: Mapping[str, Value]
    # For each phase, the histology and the findings that a registry keeps apart, such as the grade.
    phases: Mapping[str, Mapping[str, Value]]
    # Oldest first.
    members: tuple[Member, ...]
    review_reasons: tuple[str, ...] = ()
    # False where its codes, or its being a primary of its own, are only suggested.
    is_settled: bool = True
    # Keys of tumours in other primaries that this one may be the same as, each with the rule that left it open.
    possibly_same_as: Mapping[str, str] = field(default_factory=dict)

    @property
    def reports(self) -> list[Report]:
        return list(dict.fromkeys(each.report for each in self.members))

    @property
    def tumor(self) -> Tumor:
        return tumor_of(self.site, self.histology, self.laterality, self.date_of_diagnosis)


@dataclass(frozen=True, slots=True)
class Unplaced:
    """A report, or a tumour of one, that a registry must see and that belongs to no primary."""

    report: Report
    review_reasons: tuple[str, ...]
    # The cancer that it names, and that cancer's key for an overruling.
    cancer: Primary | None = None


@dataclass(frozen=True, slots=True)
class Abstract:
    patient: Patient = field(repr=False)
    primaries: tuple[Primary, ...]
    unplaced: tuple[Unplaced, ...] = ()

    @property
    def review_reasons(self) -> list[str]:
        parts: tuple[Primary | Unplaced, ...] = (*self.primaries, *self.unplaced)
        return list(dict.fromkeys(reason for each in parts for reason in each.review_reasons))

    @property
    def needs_review(self) -> bool:
        return bool(self.review_reasons)


def tumor_of(site: Value, histology: Value, side: Value | None, date: Value | None) -> Tumor:
    return Tumor(site.value, histology.value, side.value if side else None, date.value if date else None)


def has_address(patient: Patient) -> bool:
    return bool(patient.street or patient.city or patient.state or patient.postal_code)
