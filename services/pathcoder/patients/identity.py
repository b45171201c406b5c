"""A primary's site, histology, side and date: the most specific that its first reports give."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from pathcoder.patients.relations import is_in_first_course
from pathcoder.registry import UNKNOWN_PRIMARY, Codes, Tumor
from pathcoder.writers.abstracts import PATHOLOGICAL, POST_THERAPY, Value, tumor_of
from pathcoder.writers.diagnoses import DIAGNOSIS, KNOWN_CANCER, Diagnosis

# Terms for a whole family of tumours, the vaguest first.
_GENERAL = tuple(map(Codes, ("8000-8005", "8010 8800 9380 9590 9800", "8046 9591", "8050 8070 8140 8312 8720 9861")))
# One primary, though it is in both organs.
_BILATERAL = (Codes("C56 C57.0"), Codes("C64 8960"), Codes("C69 9510-9513"))


class Identity(NamedTuple):
    site: Value
    histology: Value
    laterality: Value | None
    date_of_diagnosis: Value | None

    @property
    def tumor(self) -> Tumor:
        return tumor_of(*self)


def identity(diagnoses: Sequence[Diagnosis]) -> Identity:
    """`diagnoses` are oldest first. A known cancer counts only where nothing diagnoses the primary."""
    diagnosing = [each for each in diagnoses if each.role != KNOWN_CANCER]
    first = next((each for each in diagnosing if each.report.date), None)
    early = [each for each in diagnosing or diagnoses if not first or is_in_first_course(first.tumor, each.tumor)]
    own = [each for each in early if each.role == DIAGNOSIS] or early
    site = _best(own, lambda each: each.site, _site_rank)
    histology = _best(own, lambda each: each.histology, _histology_rank)
    sides = sorted((each.laterality for each in own if each.laterality), key=lambda each: not each.is_sure)
    side = next(iter(sides), None)
    if len({each.value for each in sides}) > 1 and any(each.has(site.value, histology.value) for each in _BILATERAL):
        side = next(replace(each, value="bilateral") for each in sides if each.value != sides[0].value)
    return Identity(site, histology, side, Value(first.report.date, first.report) if first else None)


def _best(
    diagnoses: Sequence[Diagnosis], value: Callable[[Diagnosis], Value], rank: Callable[[Diagnosis], tuple[int, ...]]
) -> Value:
    """Of equals, the first resection's, and of its versions the last."""
    best = max(diagnoses, key=lambda each: (*rank(each), each.phase == PATHOLOGICAL, each.phase == POST_THERAPY))
    versions = [each for each in diagnoses if each.report.id == best.report.id and rank(each) >= rank(best)]
    chosen = value(versions[-1])
    alike = (each for each in (chosen, *map(value, diagnoses)) if each.value == chosen.value)
    return next((each for each in alike if each.is_sure), chosen)


def _site_rank(diagnosis: Diagnosis) -> tuple[int, ...]:
    site = diagnosis.site.value
    return site != UNKNOWN_PRIMARY, not site.startswith("C76"), not site.endswith("9")


def _histology_rank(diagnosis: Diagnosis) -> tuple[int, ...]:
    tumor = diagnosis.tumor
    return tumor.behavior, next((place for place, each in enumerate(_GENERAL) if tumor in each), len(_GENERAL))
