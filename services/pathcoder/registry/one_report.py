"""The multiple primary rules for two diagnoses of one report, which often describe the same tumour twice."""

from dataclasses import replace
from functools import cache, lru_cache

from pathcoder.registry.codes import Codes
from pathcoder.registry.collected import reportable
from pathcoder.registry.primaries import Comparison, compare
from pathcoder.registry.sites import is_central_nervous_system, is_tumor
from pathcoder.registry.tables import read_table
from pathcoder.registry.tumor import FIRST_YEAR, Tumor

_ANY_SIDE = "left"


def same_primary_in_one_report(first: Tumor, second: Tumor) -> Comparison:
    """`compare` for two diagnoses made together, where a detail that only one of them states is true of both."""
    # The year only chooses the rules. The earliest that are held serve for an older report.
    day = f"{max(first.year, second.year, FIRST_YEAR)}-01-01"
    return _together(*(Tumor(each.site, each.histology, each.laterality, day) for each in (first, second)))


@lru_cache(maxsize=4096)
def _together(first: Tumor, second: Tumor) -> Comparison:
    if is_tumor(first.site, first.histology) != is_tumor(second.site, second.histology):
        return Comparison("multiple", "One is benign")
    for origin in _listed("unstated_origin"):
        for deposit, primary in ((first, second), (second, first)):
            if deposit in origin and deposit.site != primary.site:
                return _metastasis(deposit, primary)
    one, other = _placed(first, second), _placed(second, first)
    # The less advanced goes first, so that the two never merely exchange their types.
    one, other = sorted((one, other), key=lambda each: (each.behavior, each.histology))
    one = _typed(one, other)
    other = _typed(other, one)
    if (one.site, one.morphology, one.laterality) == (other.site, other.morphology, other.laterality):
        return Comparison("single", "One site, side and type")
    if _within("one_disease", one, other):
        return Comparison("single", "One disease in several places")
    result = compare(_under_rules(one), _under_rules(other))
    if result.answer == "multiple" and one.laterality == other.laterality:
        if one.organ != other.organ and one.morphology == other.morphology and _within("neighbours", one, other):
            return Comparison("unsure", "One type in neighbouring sites")
        if one.site == other.site and _within("often_mixed", one, other):
            return Comparison("unsure", "Types that may be one mixed tumour")
    return result


def _metastasis(deposit: Tumor, primary: Tumor) -> Comparison:
    """A deposit of unstated origin belongs to a primary whose type it could have."""
    if _within("lineages", deposit) and _within("lineages", primary) and not _within("lineages", deposit, primary):
        return Comparison("multiple", "A metastasis of another lineage")
    result = _together(replace(deposit, site=primary.site, laterality=primary.laterality), primary)
    if result.answer != "single":
        return result
    # To join these would turn a reportable cancer into a lesser one, or into none.
    if primary.behavior < 3 or not reportable(primary):
        return Comparison("unsure", "A metastasis beside a tumour that seldom spreads")
    return Comparison("single", "A metastasis of the same type")


def _placed(tumor: Tumor, other: Tumor) -> Tumor:
    """The tumour with the other's subsite and side, where it states none of its own."""
    sides = {tumor.laterality, other.laterality} - {None, "bilateral"}
    side = tumor.laterality if len(sides) > 1 else next(iter(sides), _ANY_SIDE)
    return replace(tumor, site=other.site if _stands_for(tumor.site, other.site) else tumor.site, laterality=side)


def _stands_for(site: str, other: str) -> bool:
    if rough := _named("rough_sites").get(site):
        return rough.has_site(other)
    return site[:3] == other[:3] and site[-1] in "89" and other < site


def _typed(tumor: Tumor, other: Tumor) -> Tumor:
    """The tumour with the other's type, where its own is a general term for that, or the same disease in situ."""
    if tumor.organ != other.organ and not _within("neighbours", tumor, other):
        return tumor
    names = _named("terms").get(tumor.histology[:4])
    in_situ = (tumor.behavior, other.behavior) == (2, 3) and tumor.organ == other.organ
    if (names and other in names) or (in_situ and _within("in_situ_beside_invasive", tumor, other)):
        return replace(tumor, histology=other.histology)
    return tumor


def _under_rules(tumor: Tumor) -> Tumor:
    """Outside the nervous system, SEER has no rules for a borderline tumour. Those of its organ serve."""
    if tumor.behavior in (2, 3) or (tumor.behavior < 2 and is_central_nervous_system(tumor.site)):
        return tumor
    return replace(tumor, histology=f"{tumor.morphology}/3")


def _within(name: str, *tumors: Tumor) -> bool:
    """Whether one set of a list holds all the tumours."""
    return any(all(tumor in codes for tumor in tumors) for codes in _listed(name))


@cache
def _listed(name: str) -> list[Codes]:
    return [Codes(each) for each in read_table("one_report")[name]]


@cache
def _named(name: str) -> dict[str, Codes]:
    return {key: Codes(each) for key, each in read_table("one_report")[name].items()}
