"""Whether two coded findings of one report are the same primary, after SEER's Solid Tumor Rules."""

from typing import NamedTuple

UNKNOWN_PRIMARY = "C80.9"

# Site groups that the rules treat as one organ.
_ONE_ORGAN = (
    {"C01", "C02"}, {"C07", "C08"}, {"C09", "C10"}, {"C12", "C13"}, {"C19", "C20"}, {"C23", "C24"}, {"C33", "C34"},
    {"C37", "C38"}, {"C54", "C55"}, {"C56", "C57"},
)  # fmt: skip
_URINARY_TRACT = {"C65", "C66", "C67", "C68"}
# Colon, bone, skin, nerves and soft tissue: each subsite is a site of its own.
_SEPARATE_SUBSITES = {"C18", "C40", "C41", "C44", "C47", "C49"}
# Wilms tumour and retinoblastoma are one primary even on both sides, as are the ovary's carcinomas.
_BILATERAL_MORPHOLOGIES = {8960, 9510, 9511, 9512, 9513}
_UROTHELIAL = range(8120, 8132)
_FIRST_HEMATOLOGIC = 9590

# A general term, and the morphologies that it may stand for.
_GENERAL_TERMS = {
    8000: range(8000, 10000),
    8010: range(8010, 8590),
    8046: range(8010, 8590),
    8140: range(8140, 8590),
    8312: range(8250, 8324),
    8720: range(8720, 8800),
    8800: range(8800, 9590),
    9380: range(9380, 9490),
    9590: range(9590, 9730),
    9591: range(9670, 9730),
}
# Morphologies that are one primary within an organ, though their first three digits differ.
_FAMILIES = {
    "C34": {8250, 8253, 8254, 8255, 8256, 8257, 8230, 8260, 8265, 8480, 8551},
    "C50": {8201, 8230, 8500, 8501, 8503, 8507, 8519, 8520, 8522, 8523, 8524, 8540, 8541, 8543},
    "C61": set(range(8140, 8590)),
    "C62": set(range(9060, 9106)),
    "C71": set(range(9380, 9490)),
    "C73": {8050, 8260, 8290, *range(8330, 8345), 8349, 8350},
}


class Coded(NamedTuple):
    site: str
    histology: str
    side: str

    @property
    def morphology(self) -> int:
        return int(self.histology[:4])

    @property
    def behavior(self) -> int:
        return int(self.histology[-1])


def is_central_nervous_system(site: str) -> bool:
    return site[:3] in ("C70", "C71", "C72") or site in ("C75.1", "C75.2", "C75.3")


def is_tumor(site: str, histology: str) -> bool:
    """A benign neoplasm counts only in the central nervous system."""
    return histology[-1] != "0" or is_central_nervous_system(site)


def same_primary(one: Coded, other: Coded) -> bool:
    organs = {one.site[:3], other.site[:3]}
    if not _related(one, other):
        return False
    if UNKNOWN_PRIMARY in (one.site, other.site) or min(one.morphology, other.morphology) >= _FIRST_HEMATOLOGIC:
        return True
    if {one.side, other.side} == {"left", "right"} and not _may_be_bilateral(one):
        return False
    if organs <= _URINARY_TRACT and one.morphology in _UROTHELIAL:
        return True
    if len(organs) > 1:
        return organs in _ONE_ORGAN
    specific = {site for site in (one.site, other.site) if not site.endswith(".9")}
    return not (organs <= _SEPARATE_SUBSITES and len(specific) > 1)


def _may_be_bilateral(tumor: Coded) -> bool:
    return tumor.morphology in _BILATERAL_MORPHOLOGIES or (tumor.site[:3] in ("C56", "C57") and tumor.morphology < 8590)


def _related(one: Coded, other: Coded) -> bool:
    first, second = one.morphology, other.morphology
    if second in _GENERAL_TERMS.get(first, ()) or first in _GENERAL_TERMS.get(second, ()):
        return True
    if min(first, second) >= _FIRST_HEMATOLOGIC:
        return first == second
    family = _UROTHELIAL if first in _UROTHELIAL else _FAMILIES.get(one.site[:3], ())
    return first // 10 == second // 10 or (first in family and second in family)
