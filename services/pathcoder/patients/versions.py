"""Which versions of one report hold, whatever the order that they came in."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pathcoder.dates import iso_instant
from pathcoder.readers import Record
from pathcoder.readers.record import CANCELLED, PRELIMINARY
from pathcoder.registry import same_primary_in_one_report
from pathcoder.v1.gateway_pb2 import CodeReportResponse
from pathcoder.writers.abstracts import Report
from pathcoder.writers.diagnoses import KNOWN_CANCER, Diagnosis, diagnoses_of, report_of

CONFLICTING_VERSIONS, PARTIAL_CORRECTION = "conflicting_versions", "partial_correction"


@dataclass(frozen=True, slots=True)
class Version:
    report: Report
    diagnoses: tuple[Diagnosis, ...]
    issued: str
    is_preliminary: bool
    # Of all that is known of it, to break ties.
    fingerprint: bytes

    @property
    def is_reviewed(self) -> bool:
        return self.report.model_version.endswith("+reviewed")

    @property
    def tumors(self) -> list[Diagnosis]:
        """Those that it diagnoses, and that a registry may collect."""
        return [each for each in self.diagnoses if each.role != KNOWN_CANCER and each.reportable != "no"]

    @property
    def content(self) -> tuple[object, ...]:
        """What a resent copy shares."""
        report = self.report
        return report.digest, report.status, self.is_preliminary, report.date, report.patient.birth_date


def version_of(record: Record, response: CodeReportResponse) -> Version:
    report = report_of(record, response)
    known = ascii((report, report.patient, record.issued, record.doubts)).encode()
    fingerprint = hashlib.sha256(known + response.SerializeToString(deterministic=True)).digest()[:16]
    diagnoses = tuple(diagnoses_of(record, response, report))
    return Version(report, diagnoses, iso_instant(record.issued), PRELIMINARY in record.doubts, fingerprint)


def current(versions: Sequence[Version]) -> tuple[list[Version], tuple[str, ...]]:
    """The versions that hold, the most authoritative last, and any reason to doubt the choice."""
    ordered = sorted(versions, key=lambda each: each.issued)
    originals = _first_copies([each for each in ordered if not each.report.status])
    finals = [each for each in originals if not each.is_preliminary]
    if amendments := [each for each in ordered if each.report.status]:
        last = _last_amendments(amendments)
        # A final version that is dated after a correction is an addendum, or else a late copy of what was corrected.
        later = [each for each in finals if last[-1].issued and each.issued > last[-1].issued]
        addenda = [each for each in later if _agrees(each, last[-1])]
        is_clear = len(addenda) == len(later) and len(set(map(_answer, last))) == 1
        if last[-1].report.status == CANCELLED:
            return last[-1:], () if is_clear else (CONFLICTING_VERSIONS,)
        kept = [*addenda, *last]
    else:
        kept = finals or originals[-1:]
        diagnosing = [each for each in kept if each.tumors]
        is_clear = all(_agrees(each, diagnosing[-1]) and _agrees(diagnosing[-1], each) for each in diagnosing[:-1])
    reasons = () if is_clear else (CONFLICTING_VERSIONS,)
    # Some labs send an addendum alone as a correction. To let it replace the report would lose the cancer.
    replaced = [each for each in (*originals, *amendments) if each.tumors and each.report.status != CANCELLED]
    if replaced and kept[-1].report.case_finding == KNOWN_CANCER and not any(each.tumors for each in kept):
        return [replaced[-1], *kept], (*reasons, PARTIAL_CORRECTION)
    return kept, reasons


def _first_copies(ordered: Sequence[Version]) -> list[Version]:
    """A reviewer's answer outranks the model's on any copy."""
    copies: dict[tuple[object, ...], Version] = {}
    for each in ordered:
        first = copies.setdefault(each.content, each)
        if each.is_reviewed:
            copies[each.content] = replace(each, issued=first.issued)
    return list(copies.values())


def _last_amendments(ordered: Sequence[Version]) -> list[Version]:
    """Each that may be the last: times can be missing or equal, and a resent message can bear a new time."""
    distinct = _first_copies(ordered)
    last = [each for each in distinct if distinct[-1].issued.startswith(each.issued)]
    last += [each for each in distinct if each.content == ordered[-1].content and each not in last]
    return [each for each in last if each.report.status == CANCELLED][-1:] or last


def _answer(version: Version) -> tuple[object, ...]:
    return tuple((each.tumor, *((name, it.value) for name, it in each.findings.items())) for each in version.diagnoses)


def _agrees(version: Version, other: Version) -> bool:
    """Whether it diagnoses no primary that the other lacks."""
    return all(
        any(same_primary_in_one_report(each.tumor, known.tumor).answer == "single" for known in other.tumors)
        for each in version.tumors
    )
