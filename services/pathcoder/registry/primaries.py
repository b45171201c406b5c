"""Whether two tumours are one primary or two: the interpreter of tables/primaries.toml."""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from pathcoder.registry.codes import Codes
from pathcoder.registry.conditions import Condition, condition
from pathcoder.registry.tables import read_table
from pathcoder.registry.tumor import FIRST_YEAR, UNKNOWN_PRIMARY, Tumor

Answer = Literal["single", "multiple", "unsure"]

# These tell the two tumours apart, so a step that has one is tried in both orders.
_DIRECTED = {"one", "other", "later_by_days", "later_by_years", "blood"}


class Comparison(NamedTuple):
    answer: Answer
    # The step that decided, such as "Breast M7", or that a missing side or date left open.
    rule: str


class _Step(NamedTuple):
    outcome: Comparison
    conditions: tuple[Condition, ...]
    directed: bool

    def applies(self, one: Tumor, other: Tumor) -> bool | None:
        forward = self._holds(one, other)
        if forward or not self.directed:
            return forward
        backward = self._holds(other, one)
        return forward if backward is False else backward

    def _holds(self, one: Tumor, other: Tumor) -> bool | None:
        result: bool | None = True
        for each in self.conditions:
            holds = each(one, other)
            if holds is None:
                result = None
            elif not holds:
                return False
        return result


class _Group(NamedTuple):
    covers: tuple[Codes, ...]
    steps: tuple[_Step, ...]


def compare(first: Tumor, second: Tumor) -> Comparison:
    """SEER's answer for two separate tumours of one patient, neither a metastasis, in either order."""
    year = max(first.year, second.year)
    if year < FIRST_YEAR:
        return Comparison("unsure", f"Both diagnosed before {FIRST_YEAR}")
    group, others_group = (_group(each.site, each.histology, year) for each in (first, second))
    if not group or not others_group:
        if first == second:
            return Comparison("single", "Same codes, side and date")
        unknown = UNKNOWN_PRIMARY in (first.site, second.site)
        return Comparison("unsure", "Unknown primary site" if unknown else "No rules for this behaviour")
    if group is not others_group:
        return Comparison("multiple", "Different groups of rules")
    return _follow(group.steps, first, second)


def _follow(steps: Iterable[_Step], first: Tumor, second: Tumor) -> Comparison:
    """A step that may or may not apply does no harm if the steps after it give the same answer."""
    open_step: Comparison | None = None
    for step in steps:
        applies = step.applies(first, second)
        if applies is False:
            continue
        if open_step and open_step.answer != step.outcome.answer:
            return Comparison("unsure", open_step.rule)
        if applies:
            return step.outcome
        open_step = open_step or step.outcome
    raise AssertionError("The last step of a group has no conditions.")


@lru_cache(maxsize=4096)
def _group(site: str, histology: str, year: int) -> _Group | None:
    tumor = Tumor(site, histology, date=str(year))
    return next((group for group in _groups() if any(tumor in each for each in group.covers)), None)


@cache
def _groups() -> list[_Group]:
    table = read_table("primaries")
    names = table["names"]
    return [
        _Group(
            tuple(Codes(each, names) for each in group["covers"]),
            tuple(_step(each, group, names) for each in group["steps"]),
        )
        for group in table["groups"]
    ]


def _step(step: Mapping[str, Any], group: Mapping[str, Any], names: Mapping[str, str]) -> _Step:
    conditions = {key: value for key, value in step.items() if key not in ("step", "then")}
    return _Step(
        Comparison(step["then"], f"{group['name']} {step['step']}"),
        tuple(condition(key, value, names, group.get("tables", "")) for key, value in conditions.items()),
        bool(_DIRECTED & conditions.keys()),
    )
