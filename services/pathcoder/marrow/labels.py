"""The standard labels, and which of them go together. A lab's own labels are bound by none of these rules."""

from collections.abc import Iterable

ACUTE = "acute leukemia"
ALL = "acute lymphoblastic leukemia"
AML = "acute myeloid leukemia"
APL = "acute promyelocytic leukemia"
CML = "chronic myeloid leukemia"
LPD = "lymphoproliferative disorder"
MDS = "myelodysplastic syndrome"
MPN = "myeloproliferative neoplasm"
PCN = "plasma cell neoplasm"
NORMAL = "normal"
INADEQUATE = "inadequate"
IRON_DEFICIENCY = "iron deficiency"
OTHER = "other abnormality"

NEOPLASMS = frozenset({ACUTE, ALL, AML, APL, CML, LPD, MDS, MPN, PCN, "mastocytosis", "metastatic"})
DESCRIPTIONS = frozenset(
    {
        "basophilia",
        "eosinophilia",
        "erythroid hyperplasia",
        "granulocytic hyperplasia",
        "hemophagocytosis",
        "hypercellular",
        "hypocellular",
    }
)
STANDARD = tuple(sorted(NEOPLASMS | DESCRIPTIONS | {NORMAL, INADEQUATE, IRON_DEFICIENCY, OTHER}))

IMPLIES = {APL: AML, ALL: LPD, CML: MPN}


def implied_by(labels: Iterable[str]) -> set[str]:
    """The labels, with those that follow from them."""
    names = set(labels)
    return names | {IMPLIES[name] for name in names if name in IMPLIES}
