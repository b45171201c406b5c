"""The kinds of marrow that the generator describes, and the places of findings in a synopsis."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from pathcoder_training.marrow.grammar import read_marks

BANK = Path(__file__).parent / "bank"
NOTHING = "-"


@dataclass(frozen=True)
class Profile:
    weight: float
    marks: frozenset[str]
    # Weighted choices are kept as lists with repeats.
    evidence: list[str]
    support: list[str]
    also: list[str]
    slots: dict[str, list[str]]


@dataclass(frozen=True)
class Slot:
    synopsis: float
    prose: float
    headings: list[str]
    under: list[str] = field(default_factory=list)

    def home(self, own_name: str, random: Random) -> str:
        """The slot under whose heading a finding of this slot stands."""
        return random.choice(self.under) if self.under and random.random() < 0.17 * len(self.under) else own_name


def read_table(name: str) -> dict[str, Any]:
    return tomllib.loads((BANK / f"{name}.toml").read_text(encoding="utf-8"))


def read_layout() -> dict[str, Slot]:
    return {name: Slot(**entry) for name, entry in read_table("layout").items()}


def read_profiles() -> dict[str, Profile]:
    profiles: dict[str, Profile] = {}
    for name, entry in read_table("profiles").items():
        inherited = profiles[entry["like"]].slots if "like" in entry else {}
        profiles[name] = Profile(
            weight=entry["weight"],
            marks=read_marks(entry.get("labels", ""))[0],
            evidence=_repeated(entry.get("evidence", [])),
            support=entry.get("support", "").split(),
            also=_repeated(entry.get("also", NOTHING).split()),
            slots=inherited | {slot: _repeated(choices.split()) for slot, choices in entry.get("slots", {}).items()},
        )
    return profiles


def _repeated(choices: list[str]) -> list[str]:
    weighted = (choice.partition("*") for choice in choices)
    return [name for name, _, weight in weighted for _ in range(int(weight or 1))]
