"""The multiple primary rules for two diagnoses of one report, which often describe the same tumour twice."""

from dataclasses import replace

from pathcoder.registry.codes import Codes
from pathcoder.registry.primaries import Comparison, compare
from pathcoder.registry.sites import is_central_nervous_system, is_paired, is_tumor
from pathcoder.registry.tumor import UNKNOWN_PRIMARY, Tumor

# A general term, and the types that it may stand for.
_GENERAL_TERMS = {
    8000: Codes("8000-9999"),
    8010: Codes("8010-8589 8941"),
    8046: Codes("8010-8035 8046-8239 8250-8589"),
    8070: Codes("8051 8052 8054 8070-8086"),
    8140: Codes("8140-8149 8160-8163 8190-8231 8250-8265 8290-8384 8400-8576"),
    8720: Codes("8720-8790"),
    8800: Codes("8800-8933 8935 8940-9044 9120-9139 9141-9373 9540-9581"),
    9380: Codes("9380-9460"),
    9590: Codes("9590-9738 9823 9827"),
    9591: Codes("9591 9597 9670-9729 9735-9738 9823 9827"),
}
# The site of a metastasis whose origin is not stated. A melanoma's is the skin.
_UNSTATED_ORIGIN = (Codes(UNKNOWN_PRIMARY), Codes("C44.9 8720-8790/3"))
# A site that is named only roughly, and the sites that it may stand for.
_ROUGH_SITES = {
    "C02.9": Codes("C01 C02"),
    "C06.9": Codes("C02-C06"),
    "C08.9": Codes("C07 C08"),
    "C10.9": Codes("C01 C09 C10"),
    "C13.9": Codes("C12 C13"),
    "C18.9": Codes("C18 C19"),
    "C55.9": Codes("C54"),
    "C68.9": Codes("C65-C68"),
}
# Sites that one tumour often spans or spreads between, so that a report may name it at both.
_NEIGHBOURS = [
    Codes(each)
    for each in (
        "C01 C02", "C01 C09 C10", "C07 C08", "C12 C13", "C15.5 C15.9 C16.0", "C18.7 C19", "C19 C20", "C23 C24",
        "C33 C34", "C37 C38", "C48.1 C48.2 C56 C57",
    )
]  # fmt: skip
_HEMATOPOIETIC = Codes("9590-9993")
_BLADDER_UROTHELIUM = Codes("C67 8120 8130")


def same_primary_in_one_report(first: Tumor, second: Tumor) -> Comparison:
    """`compare` for two simultaneous diagnoses, where a detail that only one of them states is true of both."""
    if is_tumor(first.site, first.histology) != is_tumor(second.site, second.histology):
        return Comparison("multiple", "One is benign")
    # Both stand on the later date, since the year chooses the rules and nothing else.
    date = max((each.days[0].isoformat() for each in (first, second) if each.days), default=None)
    one, other = (Tumor(a.site, _histology(a, b), a.laterality, date) for a, b in ((first, second), (second, first)))
    if any(each in origin for each in (one, other) for origin in _UNSTATED_ORIGIN) and one.site != other.site:
        return _metastasis(one, other, date)
    one, other = _placed(one, other), _placed(other, one)
    if (one.site, one.morphology, one.laterality) == (other.site, other.morphology, other.laterality):
        return Comparison("single", "Same site, side and type")
    if one in _BLADDER_UROTHELIUM and other in _BLADDER_UROTHELIUM:
        return compare(replace(one, histology="8120/3"), replace(other, histology="8120/3"))
    result = compare(_under_rules(one), _under_rules(other))
    neighbours = one.organ != other.organ and any(one in each and other in each for each in _NEIGHBOURS)
    if result.answer == "multiple" and neighbours and one.morphology == other.morphology:
        return Comparison("unsure", "One type in neighbouring sites")
    return result


def _histology(tumor: Tumor, other: Tumor) -> str:
    """The other's type, where this one is only a general term for it."""
    stands_for = _GENERAL_TERMS.get(tumor.morphology)
    more_specific = stands_for and other in stands_for and other.morphology > tumor.morphology
    return other.histology if more_specific and tumor.behavior >= 2 and other.behavior >= 2 else tumor.histology


def _metastasis(one: Tumor, other: Tumor, date: str | None) -> Comparison:
    """A deposit of unstated origin belongs to a primary whose type it could have."""
    if one.site != UNKNOWN_PRIMARY and (other.site == UNKNOWN_PRIMARY or other in _UNSTATED_ORIGIN[1]):
        one, other = other, one
    if other.behavior < 3:
        return Comparison("unsure", "A metastasis beside a tumour that is not invasive")
    result = same_primary_in_one_report(replace(one, site=other.site, laterality=other.laterality), other)
    if result.answer == "single":
        return Comparison("single", "A metastasis of the same type")
    return result


def _placed(tumor: Tumor, other: Tumor) -> Tumor:
    """The tumour with the other's subsite and side, where it states none of its own."""
    rough = _ROUGH_SITES.get(tumor.site)
    within = other in rough if rough else tumor.site.endswith(".9") and tumor.organ == other.organ
    site = other.site if within or (tumor.site.endswith(".8") and tumor.organ == other.organ) else tumor.site
    sides = {tumor.laterality, other.laterality} - {None, "bilateral"}
    side = tumor.laterality if len(sides) > 1 else next(iter(sides), "left")
    return replace(tumor, site=site, laterality=side if is_paired(site) or len(sides) > 1 else "left")


def _under_rules(tumor: Tumor) -> Tumor:
    """Outside the nervous system, SEER has no rules for a borderline tumour. Those of its organ serve."""
    if tumor.behavior in (2, 3) or (tumor.behavior < 2 and is_central_nervous_system(tumor.site)):
        return tumor
    return replace(tumor, histology=f"{tumor.morphology}/3")
