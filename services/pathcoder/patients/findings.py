"""Takes each of a primary's findings from the report that a registry would take it from."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.patients.relations import is_in_first_course
from pathcoder.registry import Tumor
from pathcoder.writers.abstracts import CLINICAL, PATHOLOGICAL, POST_THERAPY, RECURRENCE, RESECTED, Report, Value
from pathcoder.writers.diagnoses import DIAGNOSIS, METASTASIS, Diagnosis

_PHASE_RANKS = {CLINICAL: 0, "": 1, POST_THERAPY: 2, PATHOLOGICAL: 3}
_SUMMED = [name for name, each in DECLARATIONS.items() if each.naaccr.get("take") == "sum"]
_STAGE = re.compile(r"[TNM](\d?)(mi)?(.*)")


class Findings:
    """Of the specimens of the first course of treatment. `diagnoses` and `reports` are oldest first."""

    def __init__(self, tumor: Tumor, diagnoses: Sequence[Diagnosis], reports: Sequence[Report]) -> None:
        early = [each for each in diagnoses if is_in_first_course(tumor, each.tumor)]
        self._specimens = [each for each in _phased(_specimens(early)) if each.phase != RECURRENCE]
        self._tumor = tumor
        self._has_own_site = any(each.role == DIAGNOSIS for each in diagnoses)
        spread = {each.report for each in diagnoses if each.role == METASTASIS}
        self._resection_dates = [
            each.date
            for each in reports
            if each.procedure == "resection" and each not in spread
            if is_in_first_course(tumor, replace(tumor, date=each.date))
        ]

    def overall(self) -> dict[str, Value]:
        stated = {name for each in self._specimens for name in each.findings}
        chosen = {name: self._chosen(name, self._specimens) for name in DECLARATIONS if name in stated}
        return {name: each for name, each in chosen.items() if each}

    def by_phase(self) -> dict[str, dict[str, Value]]:
        phases = {}
        for phase in (CLINICAL, PATHOLOGICAL, POST_THERAPY):
            specimens = [each for each in self._specimens if each.phase == phase]
            own = [each for each in specimens if each.role == DIAGNOSIS]
            # A biopsy that caught only the part in situ still has its own grade.
            is_partial = phase == CLINICAL and all(map(self._is_lesser, own))
            sampled = [each for each in own if is_partial or not self._is_lesser(each)]
            values: dict[str, Value | None] = {"histology": sampled[-1].histology if sampled else None}
            for name in dict.fromkeys(name for each in specimens for name in each.of_phase() if name in DECLARATIONS):
                values[name] = self._chosen(name, specimens, is_partial)
            if kept := {name: each for name, each in values.items() if each}:
                phases[phase] = kept
        return phases

    def _chosen(self, name: str, specimens: Sequence[Diagnosis], is_partial: bool = False) -> Value | None:
        rule = DECLARATIONS[name].naaccr
        take = rule.get("take", "resection")
        if take == "sum":
            return _total(name, specimens)
        if "follows" in rule and (leader := self._chosen(rule["follows"], specimens, is_partial)):
            specimens = [each for each in specimens if _stated(each, rule["follows"]) == leader.value]
        values = [
            each.findings[name] for each in specimens if name in each.findings and self._counts(each, rule, is_partial)
        ]
        if not values:
            return None
        if take == "final":
            return self._final(values, rule)

        def rank(value: Value) -> tuple[Any, ...]:
            phase, size = _PHASE_RANKS[value.phase], _size(name, value.value)
            first = {"resection": phase, "highest": value.phase != POST_THERAPY, "any": True}[take]
            return first, size, value.is_sure, phase

        return max(reversed(values), key=rank)

    def _counts(self, specimen: Diagnosis, rule: Mapping[str, Any], is_partial: bool) -> bool:
        if rule.get("of_metastasis") == "counts" or rule.get("take") == "final":
            return True
        if specimen.role == METASTASIS:
            return not self._has_own_site
        return is_partial or not self._is_lesser(specimen)

    def _is_lesser(self, specimen: Diagnosis) -> bool:
        """Whether it shows only the in-situ part of an invasive primary."""
        return specimen.role == DIAGNOSIS and specimen.tumor.behavior < self._tumor.behavior

    def _final(self, values: Sequence[Value], rule: Mapping[str, Any]) -> Value | None:
        last = max(reversed(values), key=lambda each: each.phase in RESECTED)
        # A further excision, which is silent on it, may have cleared an involved margin.
        is_outdated = any(date > last.report.date for date in self._resection_dates)
        return None if is_outdated and last.value == rule["order"][-1] else last


def _specimens(diagnoses: Sequence[Diagnosis]) -> list[Diagnosis]:
    """A report's versions as one, in which the later says the last word."""
    merged: dict[tuple[str, str, int], Diagnosis] = {}
    seen: Counter[Report] = Counter()
    for each in diagnoses:
        key = each.report.id, each.report.date, seen[each.report]
        seen[each.report] += 1
        if earlier := merged.get(key):
            base = each if each.role == DIAGNOSIS else earlier
            phases = (base.phase, each.phase, earlier.phase)
            phase = POST_THERAPY if POST_THERAPY in phases else next(filter(None, phases), "")
            each = _in_phase(replace(base, findings={**earlier.findings, **each.findings}), phase)
        merged[key] = each
    return list(merged.values())


def _phased(specimens: Sequence[Diagnosis]) -> list[Diagnosis]:
    """A specimen's phase also depends on what came before it."""
    treated, resected = (
        min((each.report.date for each in specimens if each.phase in phases and each.report.date), default="9")
        for phases in ((POST_THERAPY,), RESECTED)
    )
    phased = []
    for each in specimens:
        if each.phase == PATHOLOGICAL and each.report.date >= treated:
            each = _in_phase(each, POST_THERAPY)
        elif each.phase == CLINICAL and each.role == DIAGNOSIS and each.report.date > resected:
            each = _in_phase(each, RECURRENCE)
        phased.append(each)
    return phased


def _in_phase(specimen: Diagnosis, phase: str) -> Diagnosis:
    findings = {name: replace(each, phase=phase) for name, each in specimen.findings.items()}
    return replace(specimen, histology=replace(specimen.histology, phase=phase), findings=findings)


def _total(name: str, specimens: Sequence[Diagnosis]) -> Value | None:
    """Nodes add up over the operations. A second opinion on one specimen counts once."""
    counted = {(each.report.date, *(_stated(each, it) for it in _SUMMED)): each for each in specimens}
    counted = {key: each for key, each in counted.items() if any(key[1:])}
    # The one node that a needle sampled is taken out again with the others.
    removed = [each for key, each in counted.items() if each.phase != CLINICAL or set(key[1:]) - {"0", "1", None}]
    parts = [each.findings.get(name) for each in removed or counted.values()]
    values = [each for each in parts if each]
    if len(values) < len(parts):
        return None
    *others, main = sorted(values, key=lambda each: int(each.value))
    return replace(
        main,
        value=str(sum(int(each.value) for each in values)),
        is_sure=all(each.is_sure for each in values),
        added=tuple(each.report for each in others),
    )


def _stated(specimen: Diagnosis, name: str) -> str | None:
    return specimen.findings[name].value if name in specimen.findings else None


def _size(name: str, value: str) -> tuple[float, bool, str]:
    declared = DECLARATIONS[name]
    if declared.is_stage and (found := _STAGE.search(value)):
        # Tis and Ta lie between T0 and T1, and T1mi before T1a.
        return float(found[1] or 0.5), not found[2], found[3]
    if declared.values:
        order = declared.naaccr.get("order", ())
        return order.index(value) if value in order else 0, False, ""
    return float(value), False, ""
