"""The conditions of a multiple primary rule. Each is true, false, or None where a side or a date leaves it open."""

import datetime
from collections.abc import Callable, Mapping
from functools import partial
from operator import attrgetter
from typing import Any

from pathcoder.registry import hematopoietic
from pathcoder.registry.codes import Codes
from pathcoder.registry.histologies import kinship
from pathcoder.registry.tumor import Days, Tumor

Condition = Callable[[Tumor, Tumor], bool | None]

_ANY_DAY = (datetime.date.min, datetime.date.max)
_SOME_DAY = (datetime.date.min, datetime.date.min)
_LYMPH_NODES = "C77"

_ASPECTS: dict[str, Callable[[Tumor], object]] = {
    "organ": attrgetter("organ"),
    "site": attrgetter("site"),
    "stated_subsite": lambda tumor: None if tumor.site.endswith(".9") else tumor.site,
    # An organ, or one region of lymph nodes.
    "location": lambda tumor: tumor.site if tumor.organ == _LYMPH_NODES else tumor.organ,
    "histology": attrgetter("histology"),
    "morphology": lambda tumor: tumor.histology[:4],
    "first_three_digits": lambda tumor: tumor.histology[:3],
}
_BLOOD: dict[str, Condition] = {"transforms": hematopoietic.transforms, "same_primary": hematopoietic.same_primary}


def condition(key: str, value: Any, names: Mapping[str, str], tables: str) -> Condition:
    """The test that `key = value` stands for in a step of tables/primaries.toml."""
    if key in ("one", "other", "both", "not_both"):
        return _has_codes(key, Codes(value, names))
    match key:
        case "same" | "different":
            return partial(_alike, _ASPECTS[value], key == "same")
        case "sides":
            return _SIDES[value]
        case "within_days":
            return partial(_within_days, value)
        case "later_by_days":
            return partial(_later_by_days, value)
        case "later_by_years":
            return partial(_later_by_years, value)
        case "table":
            holds = attrgetter(value)
            return lambda one, other: bool(holds(kinship(tables, one.site, one.histology, other.site, other.histology)))
        case "blood":
            return _BLOOD[value]
    raise ValueError(f"The multiple primary rules have no condition named {key}.")


def _has_codes(whose: str, codes: Codes) -> Condition:
    tests: dict[str, Condition] = {
        "one": lambda one, _: one in codes,
        "other": lambda _, other: other in codes,
        "both": lambda one, other: one in codes and other in codes,
        "not_both": lambda one, other: one not in codes or other not in codes,
    }
    return tests[whose]


def _alike(aspect: Callable[[Tumor], object], wanted: bool, one: Tumor, other: Tumor) -> bool | None:
    first, second = aspect(one), aspect(other)
    return None if first is None or second is None else (first == second) == wanted


def _sides_are(known: frozenset[str], count: int, one: Tumor, other: Tumor) -> bool | None:
    sides = {one.laterality, other.laterality}
    return len(sides) == count if sides <= known else None


_LEFT_OR_RIGHT = frozenset({"left", "right"})
_SIDES: dict[str, Condition] = {
    "same": partial(_sides_are, _LEFT_OR_RIGHT, 1),
    "opposite": partial(_sides_are, _LEFT_OR_RIGHT, 2),
    "different": partial(_sides_are, _LEFT_OR_RIGHT | {"midline"}, 2),
    "bilateral": lambda one, other: "bilateral" in (one.laterality, other.laterality),
}


def _days(one: Tumor, other: Tumor) -> tuple[Days, Days]:
    """Two tumours without a date are simultaneous. One without a date may be of any time."""
    if one.days or other.days:
        return one.days or _ANY_DAY, other.days or _ANY_DAY
    return _SOME_DAY, _SOME_DAY


def _agreed(at_least: bool, at_most: bool) -> bool | None:
    return at_least if at_least == at_most else None


def _later_by_days(days: int, one: Tumor, other: Tumor) -> bool | None:
    """Whether the other comes more than so many days after the one."""
    (first, last), (others_first, others_last) = _days(one, other)
    return _agreed((others_first - last).days > days, (others_last - first).days > days)


def _within_days(days: int, one: Tumor, other: Tumor) -> bool | None:
    apart = (_later_by_days(days, one, other), _later_by_days(days, other, one))
    return False if True in apart else None if None in apart else True


def _later_by_years(years: int, one: Tumor, other: Tumor) -> bool | None:
    """Whether the other comes on or after that anniversary of the one, which is how SEER's software counts."""

    def reached(start: datetime.date, end: datetime.date) -> bool:
        return (end.year - years, end.month, end.day) >= (start.year, start.month, start.day)

    (first, last), (others_first, others_last) = _days(one, other)
    return _agreed(reached(last, others_first), reached(first, others_last))
