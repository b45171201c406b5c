"""Sorts one patient's tumours into primaries."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pathcoder.patients import relations
from pathcoder.patients.identity import identity
from pathcoder.patients.overrulings import Overrulings
from pathcoder.registry import UNKNOWN_PRIMARY, Comparison, Tumor
from pathcoder.writers.abstracts import RESECTED
from pathcoder.writers.diagnoses import DIAGNOSIS, KNOWN_CANCER, METASTASIS, Diagnosis

OVERRULED = "Decided by a reviewer"
_ONE_REPORT = "Separate in their report"


@dataclass(eq=False)
class Group:
    tumor: Tumor
    # Each with the rule that placed it, by its place in the patient's history.
    members: dict[int, tuple[Diagnosis, str]] = field(default_factory=dict)
    # Other groups that it may be part of, each with the rule that left that open.
    doubts: dict["Group", str] = field(default_factory=dict)
    # False for a metastasis or a known cancer whose primary is unclear.
    is_primary: bool = True
    _kinds: set[tuple[str, str, Tumor]] = field(default_factory=set)

    @property
    def diagnoses(self) -> list[Diagnosis]:
        return [self.members[place][0] for place in sorted(self.members)]

    @property
    def has_late_deposit(self) -> bool:
        """Whether it took in a metastasis of unstated origin, long after, for its type alone."""
        return any(
            each.site.value == UNKNOWN_PRIMARY != self.tumor.site
            and each.role == METASTASIS
            and rule != OVERRULED
            and not relations.is_in_first_course(self.tumor, each.tumor)
            for each, rule in self.members.values()
        )

    def add(self, members: dict[int, tuple[Diagnosis, str]]) -> None:
        self.members |= members
        # A later tumour that repeats an earlier one changes nothing, so a long history stays quick.
        kinds = {(it.role, it.phase, replace(it.tumor, date=None)) for it, _ in members.values()}
        if len(members) > 1 or not kinds <= self._kinds or min(members) < max(self.members):
            self._kinds |= kinds
            self.tumor = identity(self.diagnoses).tumor


def grouped(diagnoses: Sequence[Diagnosis], overrulings: Overrulings) -> list[Group]:
    """`diagnoses` are oldest first. Tumours at their own sites go first, since a metastasis may be found before one."""
    groups: list[Group] = []
    for role in (DIAGNOSIS, METASTASIS, KNOWN_CANCER):
        for place, each in enumerate(diagnoses):
            if each.role == role:
                _place(place, each, groups, overrulings)
        _merge(groups, overrulings)
    return sorted(groups, key=lambda group: min(group.members))


def _place(place: int, diagnosis: Diagnosis, groups: list[Group], overrulings: Overrulings) -> None:
    answers = {group: _relation(group, diagnosis, overrulings) for group in groups if group.is_primary}
    fitting = _likeliest({group: each for group, each in answers.items() if each.answer == "single"}, diagnosis)
    if len(fitting) == 1:
        fitting[0].add({place: (diagnosis, answers[fitting[0]].rule)})
        return
    doubts = {group: each.rule for group, each in answers.items() if each.answer != "multiple"}
    is_primary = diagnosis.role == DIAGNOSIS or (diagnosis.role == METASTASIS and not doubts)
    if diagnosis.role == METASTASIS and not doubts:
        # The origin that a pathologist suggests for a metastasis is too rough to rule another out.
        doubts = {group: each.rule for group, each in answers.items() if each.rule not in (OVERRULED, _ONE_REPORT)}
    apart = next((each.rule for each in reversed(answers.values()) if each.answer == "multiple"), "")
    groups.append(Group(diagnosis.tumor, {place: (diagnosis, "" if doubts else apart)}, doubts, is_primary))


def _relation(group: Group, diagnosis: Diagnosis, overrulings: Overrulings) -> Comparison:
    members = [each for each, _ in group.members.values()]
    decided = overrulings.of(diagnosis.key)
    if rulings := {decided[each.key] for each in members if each.key in decided}:
        return Comparison("single" if all(rulings) else "multiple", OVERRULED)
    if diagnosis.role == KNOWN_CANCER:
        return relations.of_known_cancer(group.tumor, diagnosis.tumor)
    if any(each.report is diagnosis.report for each in members):
        return Comparison("multiple", _ONE_REPORT)
    if diagnosis.role == METASTASIS:
        return relations.of_metastasis(group.tumor, diagnosis.tumor)
    is_resected = any(each.phase in RESECTED for each in members)
    return relations.of_diagnosis(group.tumor, diagnosis.tumor, is_resected, diagnosis.phase in RESECTED)


def _likeliest(fitting: dict[Group, Comparison], diagnosis: Diagnosis) -> list[Group]:
    """Of several: the one that a reviewer chose, that the same report began, or that is under treatment."""
    if len(fitting) < 2:
        return list(fitting)
    chosen = [group for group, each in fitting.items() if each.rule == OVERRULED][:1]
    same_report = [group for group in fitting if any(it.report.id == diagnosis.report.id for it in group.diagnoses)]
    recent = [group for group in fitting if relations.is_in_first_course(group.tumor, diagnosis.tumor)]
    return chosen or same_report or (recent if diagnosis.role != METASTASIS else []) or list(fitting)


def _merge(groups: list[Group], overrulings: Overrulings) -> None:
    """Two tumours that are ruled one primary bring the others of their groups along."""
    by_key = {each.key: group for group in groups for each in group.diagnoses}
    for key in list(by_key):
        for other in sorted(other for other, is_same in overrulings.of(key).items() if is_same and other in by_key):
            kept, joined = sorted((by_key[key], by_key[other]), key=groups.index)
            if kept is not joined:
                first = min(joined.members)
                kept.add(joined.members | {first: (joined.members[first][0], OVERRULED)})
                kept.is_primary |= joined.is_primary
                groups.remove(joined)
                by_key |= {each.key: kept for each in joined.diagnoses}
                for group in groups:
                    if (rule := group.doubts.pop(joined, None)) and group is not kept:
                        group.doubts[kept] = rule
