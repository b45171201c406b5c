"""Whether a report's tumour belongs to a primary. SEER's rules are for separate tumours, but reports repeat one."""

from dataclasses import replace

from pathcoder.registry import Comparison, Tumor, compare, same_primary_in_one_report

# Within this, two specimens are of one work-up.
WORK_UP_DAYS = 60
# SEER takes a year as the first course of treatment where nothing shows its end.
FIRST_COURSE_DAYS = 365


def days_after(first: Tumor, second: Tumor) -> int | None:
    """None where only one has a date. Two without are taken as simultaneous, as the rules do."""
    if first.days and second.days:
        return (second.days[0] - first.days[0]).days
    return None if first.days or second.days else 0


def is_in_first_course(primary: Tumor, later: Tumor) -> bool:
    return (days_after(primary, later) or 0) <= FIRST_COURSE_DAYS


def of_diagnosis(primary: Tumor, later: Tumor, is_resected: bool, is_resection: bool) -> Comparison:
    """`is_resected` is about the primary so far, and `is_resection` about the later specimen."""
    by_rules = compare(primary, later)
    if by_rules.answer == "single":
        return by_rules
    together = same_primary_in_one_report(primary, later)
    if by_rules.answer == "unsure" and together.answer == "multiple" and primary.organ != later.organ:
        return together
    days = days_after(primary, later)
    if days is None or days > (WORK_UP_DAYS if is_resected else FIRST_COURSE_DAYS):
        return by_rules
    # From here, the later specimen may well be of the very same tumour.
    doubt = Comparison("unsure", f"{by_rules.rule}, but it may be the resection of the tumour that was sampled")
    is_first_resection = is_resection and not is_resected
    is_timed = by_rules.answer == "multiple" and compare(replace(primary, date=later.date), later).answer == "single"
    if is_timed or (days > WORK_UP_DAYS and primary.behavior != later.behavior):
        return doubt if is_first_resection and together.answer != "multiple" else by_rules
    if together.answer != "multiple":
        return together
    is_same_place = primary.site == later.site and len({primary.laterality, later.laterality} - {None}) < 2
    return doubt if is_first_resection and is_same_place else by_rules


def of_metastasis(primary: Tumor, metastasis: Tumor) -> Comparison:
    """No time makes a metastasis a new primary."""
    together = same_primary_in_one_report(primary, metastasis)
    if together.answer != "single":
        return together
    if primary.behavior < metastasis.behavior:
        return Comparison("unsure", "A metastasis of a tumour that was not invasive")
    if not is_in_first_course(metastasis, primary):
        return Comparison("unsure", "A metastasis long before the primary")
    return Comparison("single", "A metastasis of the same type")


def of_known_cancer(primary: Tumor, named: Tumor) -> Comparison:
    together = same_primary_in_one_report(primary, named)
    if together.answer != "single":
        return together
    if (days_after(primary, named) or 0) < 0:
        return Comparison("unsure", "Known before the first report that diagnoses it")
    return Comparison("single", "The cancer that the report names")
