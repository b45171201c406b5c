"""Draws a complete differential count that agrees with a marrow's findings, and writes it in some lab's style."""

from collections.abc import Collection
from functools import cache
from random import Random
from typing import Any

from pathcoder_training.marrow.profiles import read_table

_MYELOID = ("blasts", "promyelocytes", "myelocytes", "metamyelocytes", "neutrophils", "eosinophils", "basophils")
_MOST_PINNED = 96


@cache
def _table() -> dict[str, Any]:
    return read_table("differential")


def may_stand_for(rule: str) -> bool:
    """Whether the count says all that the finding does."""
    return "says" in _table()["findings"].get(rule, {})


class Differential:
    def __init__(self, rules: Collection[str], labels: Collection[str], random: Random) -> None:
        self._random = random
        cells = _table()["cells"]
        self._names = {cell: random.choice(entry["names"]) for cell, entry in cells.items()}
        pinned: dict[str, int] = {}
        implied = [entry for label, entry in _table()["labels"].items() if label in labels][:1]
        for entry in [*(_table()["findings"].get(rule, {}) for rule in rules), *implied]:
            for cell in [each for each in cells if each in entry and each not in pinned]:
                low, high = entry[cell]
                room = _MOST_PINNED - sum(pinned.values())
                pinned[cell] = random.randint(low, max(low, min(high, room)))
                if entry.get("says"):
                    self._names[cell] = random.choice(entry["says"])
        if (pinned.get("blasts", 0) < 5 and self._names["blasts"] == "Myeloblasts" and random.random() < 0.5) or (
            "blasts" in pinned and self._names["blasts"] == "Myeloblasts" and "myeloblasts_high" not in rules
        ):
            self._names["blasts"] = "Blasts"
        left = max(100 - sum(pinned.values()), 0)
        drawn = {cell: random.randint(*entry["usual"]) for cell, entry in cells.items() if cell not in pinned}
        fillers = [cell for cell in drawn if cells[cell].get("fills")]
        self.values = pinned | {cell: round(drawn[cell] * min(left / 80, 1)) for cell in drawn if cell not in fillers}
        left = max(100 - sum(self.values.values()), 0)
        self.values |= {cell: round(left * drawn[cell] / sum(drawn[each] for each in fillers)) for cell in fillers}

    @property
    def ratio(self) -> float:
        return round(sum(self.values[cell] for cell in _MYELOID) / max(self.values["erythroid"], 1), 1)

    def written(self) -> str:
        random, style, cells = self._random, _table()["style"], _table()["cells"]
        number, link, separator, reference = (random.choice(options) for options in style.values())
        if number == "fraction":
            reference = ""
        shown = [cell for cell in cells if self.values[cell] or random.random() < 0.6]
        if random.random() < 0.3:
            shown.insert(0, shown.pop())
        case = random.choice((str, str, str.lower, str.upper))
        names = [case(self._names[cell]) for cell in shown]
        values = [self.values[cell] for cell in shown]
        numbers = [f"{each / 100:.2f}" if number == "fraction" else number.format(each) for each in values]
        layout = random.random()
        if layout < 0.08:
            return ", ".join(f"{value}% {name.lower()}" for name, value in zip(names, values, strict=True))
        if layout < 0.11:
            return "\n" + " | ".join(names) + "\n" + " | ".join(numbers)
        items = (
            f"{name}{link}{each}{reference.format(*cells[cell]['usual'])}"
            for cell, name, each in zip(shown, names, numbers, strict=True)
        )
        return str("\n" * (separator == "\n") + separator.join(items))
