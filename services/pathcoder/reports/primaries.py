"""From the tumours that the model found in one report to its separate primaries, by SEER's rules."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property

from pathcoder import registry
from pathcoder.v1.coder_pb2 import Classification
from pathcoder.v1.extractor_pb2 import ExtractedTumor

# A likely side keeps two tumours apart.
_LIKELY_SIDE = 0.7
# Terms that any more specific type replaces.
GENERAL_MORPHOLOGIES = frozenset({
    8000, 8010, 8046, 8140, 8312, 8720, 8800, 9380, 9590, 9591, 9650, 9800, 9801, 9811, 9835, 9861, 9975, 9989,
})  # fmt: skip


@dataclass(frozen=True)
class Candidate:
    """A tumour that the model may have found."""

    extracted: ExtractedTumor
    classification: Classification

    @cached_property
    def coded(self) -> registry.Tumor:
        site, histology = self.classification.sites[0].code, self.classification.histologies[0].code
        has_side = self.extracted.side_confidence >= _LIKELY_SIDE and registry.is_paired(site)
        return registry.Tumor(site, histology, self.extracted.side if has_side else None)

    @property
    def confidence(self) -> float:
        return self.classification.confidence * (self.extracted.side_confidence if self.coded.laterality else 1)

    @property
    def detail(self) -> tuple[int, bool, bool]:
        """Of two that are one primary, the greater gives its codes."""
        coded = self.coded
        return coded.behavior, coded.site != registry.UNKNOWN_PRIMARY, coded.morphology not in GENERAL_MORPHOLOGIES


@dataclass
class Primaries:
    tumors: list[Candidate] = field(default_factory=list)
    # The chance that they are all there are, and all coded right.
    confidence: float = 1.0
    # Whether the rules left open if two tumours are one, or joined two whose combined code a registrar must choose.
    unsettled: bool = False


def separate(candidates: Sequence[Candidate]) -> Primaries:
    """The first candidate is taken as diagnosed."""
    primaries = Primaries()
    tumors = primaries.tumors
    for candidate in candidates:
        coded, is_main = candidate.coded, candidate is candidates[0]
        chance = 1.0 if is_main else candidate.extracted.confidence
        answers = [registry.same_primary_in_one_report(each.coded, coded).answer for each in tumors]
        if "single" in answers:
            place = answers.index("single")
            if chance > 0.5:
                primaries.unsettled |= _differ_in_type(tumors[place].coded, coded)
                tumors[place] = _merged(tumors[place], candidate)
        elif chance > 0.5 and registry.is_tumor(coded.site, coded.histology):
            primaries.unsettled |= "unsure" in answers
            primaries.confidence *= chance
            tumors.append(candidate)
        else:
            primaries.confidence *= 1 - candidate.extracted.confidence
    for each in tumors:
        primaries.confidence *= each.confidence
    tumors.sort(key=lambda each: each.coded.behavior != 3)
    return primaries


def _merged(*pair: Candidate) -> Candidate:
    """A summary often names the tumour again, and has findings of its own. An in-situ part's are not the tumour's."""
    kept, other = sorted(pair, key=lambda each: each.detail, reverse=True)
    if kept.coded.behavior != other.coded.behavior or _differ_in_type(kept.coded, other.coded):
        return kept
    extracted = deepcopy(kept.extracted)
    for name in other.extracted.findings.keys() - extracted.findings.keys():
        extracted.findings[name].CopyFrom(other.extracted.findings[name])
    return Candidate(extracted, kept.classification)


def _differ_in_type(one: registry.Tumor, other: registry.Tumor) -> bool:
    types = {one.morphology, other.morphology} - GENERAL_MORPHOLOGIES
    return one.behavior == other.behavior and len(types) > 1
