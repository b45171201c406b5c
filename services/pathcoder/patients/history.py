"""Makes one patient's abstract from their reports."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace

from pathcoder.dates import iso_date
from pathcoder.patients.findings import Findings
from pathcoder.patients.grouping import Group, grouped
from pathcoder.patients.identity import identity
from pathcoder.patients.overrulings import Overrulings
from pathcoder.patients.relations import is_in_first_course
from pathcoder.patients.sorting import Accession, has_record_number
from pathcoder.patients.versions import Version, current
from pathcoder.readers import Patient
from pathcoder.readers.record import CANCELLED
from pathcoder.writers.abstracts import Abstract, Member, Primary, Report, Unplaced, has_address
from pathcoder.writers.diagnoses import KNOWN_CANCER, is_cleared

# Why the way that each report was linked needs review.
Flags = Mapping[Report, tuple[str, ...]]

_ADDRESS = ("street", "city", "state", "postal_code", "country")


def abstracts_of(accessions: Sequence[Accession], overrulings: Overrulings) -> Iterator[Abstract]:
    """None where a registry has nothing to see, and several where the reports have no record number."""
    versions: list[Version] = []
    shown: list[Version] = []
    flags: dict[Report, tuple[str, ...]] = {}
    for accession in accessions:
        holding, reasons = current(accession.versions)
        versions += holding
        flags |= {each.report: (*accession.review_reasons, *reasons) for each in holding}
        # A correction is news unless the original is at hand, and was never a case either.
        is_news = reasons or all(each.report.status for each in accession.versions)
        if is_news or not all(_is_benign(each) for each in accession.versions):
            shown += [each for each in holding if each.report.status or not _is_benign(each)]
    if not shown:
        return
    shown.sort(key=_by_date)
    if not has_record_number(shown[0].report.patient):
        yield from (_abstract(each.report.patient, [each], flags, overrulings) for each in shown)
        return
    patient = _latest([each.report.patient for each in sorted(versions, key=_by_date)])
    births = {iso_date(given) or given for each in versions if (given := each.report.patient.birth_date.strip())}
    if not all(max(births, key=len).startswith(each) for each in births):
        patient = replace(patient, birth_date="")
        flags = {report: ("two_birth_dates", *reasons) for report, reasons in flags.items()}
    yield _abstract(patient, shown, flags, overrulings)


def _by_date(version: Version) -> tuple[bool, str]:
    return not version.report.date, version.report.date


def _is_benign(version: Version) -> bool:
    return version.report.status != CANCELLED and is_cleared(replace(version.report, status=""), version.diagnoses)


def _latest(patients: Sequence[Patient]) -> Patient:
    """Each detail as it was last given, and the address as a whole."""
    housed = next((each for each in reversed(patients) if has_address(each)), patients[-1])
    given = {
        each.name: next(filter(None, (getattr(patient, each.name) for patient in reversed(patients))), "")
        for each in fields(Patient)
    }
    return Patient(**given | {name: getattr(housed, name) for name in _ADDRESS})


def _abstract(patient: Patient, versions: Sequence[Version], flags: Flags, overrulings: Overrulings) -> Abstract:
    standing = (each for each in versions if each.report.status != CANCELLED)
    groups = grouped([it for each in standing for it in each.diagnoses if it.reportable != "no"], overrulings)
    members = {group: _members(group) for group in groups}
    placed = {each.report for listed in members.values() for each in listed}
    unplaced = []
    for report in (each.report for each in versions if each.report not in placed):
        if home := _home(report, groups):
            members[home].append(Member("", report, KNOWN_CANCER, "The only cancer that the report can mean"))
        else:
            unplaced.append(Unplaced(report, _distinct(flags[report], report.review_reasons, _why_unplaced(report))))
    primaries = []
    order = {each.report: place for place, each in enumerate(versions)}
    for group in groups:
        primary = _primary(group, sorted(members[group], key=lambda each: order[each.report]), flags)
        if group.is_primary:
            primaries.append(primary)
        else:
            unplaced.append(Unplaced(primary.reports[0], primary.review_reasons, primary))
    return Abstract(patient, tuple(primaries), tuple(sorted(unplaced, key=lambda each: order[each.report])))


def _members(group: Group) -> list[Member]:
    return [Member(each.key, each.report, each.role, rule) for _, (each, rule) in sorted(group.members.items())]


def _home(report: Report, groups: Sequence[Group]) -> Group | None:
    """The primary of a report that belongs to a cancer's care, and names none."""
    if report.case_finding != KNOWN_CANCER or report.status == CANCELLED:
        return None
    primaries = [each for each in groups if each.is_primary]
    if same_report := [each for each in primaries if any(it.report.id == report.id for it in each.diagnoses)]:
        return same_report[0] if len(same_report) == 1 else None
    if len(primaries) != 1 or report.date < (primaries[0].tumor.date or ""):
        return None
    tumor = primaries[0].tumor
    return primaries[0] if is_in_first_course(tumor, replace(tumor, date=report.date)) else None


def _why_unplaced(report: Report) -> list[str]:
    if report.status == CANCELLED:
        return ["cancelled_report"]
    if report.case_finding == KNOWN_CANCER:
        return ["unnamed_cancer"]
    if report.review_reasons:
        return []
    return ["corrected_report" if report.status else "unsure_case"]


def _primary(group: Group, members: Sequence[Member], flags: Flags) -> Primary:
    diagnoses = group.diagnoses
    codes = identity(diagnoses)
    reports = [each.report for each in members]
    findings = Findings(group.tumor, diagnoses, reports)
    unsettling = [reason for each in reports for reason in flags[each]]
    if group.doubts:
        unsettling.append("possibly_same_primary" if group.is_primary else "unclear_primary")
    elif not group.is_primary:
        unsettling.append("no_primary")
    named = {each.report.id for each in diagnoses}
    reasons = _distinct(
        unsettling,
        *(each.review_reasons for each in diagnoses),
        *(each.review_reasons for each in reports),
        ["unnamed_cancer" for each in reports if each.id not in named],
        ["metastasis_of_unstated_origin"] * group.has_late_deposit,
    )
    return Primary(
        *codes,
        findings=findings.overall(),
        phases=findings.by_phase(),
        members=tuple(members),
        review_reasons=reasons,
        is_settled=not unsettling and all(each.is_sure for each in codes if each),
        possibly_same_as={other.diagnoses[0].key: rule for other, rule in group.doubts.items()},
    )


def _distinct(*lists: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(reason for each in lists for reason in each))
