"""Tables of phrases, as the data files write them."""

import tomllib
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from itertools import product
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "data" / f"{name}.toml").read_text(encoding="utf-8"))


def expand(phrase: str) -> Iterator[tuple[str, ...]]:
    """Each wording of a phrase, in which `a|b` is either word and `a|b?` may be left out."""
    slots = [[*slot.removesuffix("?").split("|"), *[""] * slot.endswith("?")] for slot in phrase.split()]
    return (tuple(filter(None, words)) for words in product(*slots))


class Branch:
    """The phrases that share some words, from the end that a search starts at."""

    __slots__ = ("following", "phrase")

    def __init__(self) -> None:
        self.following: dict[str, Branch] = {}
        # Empty unless those words are a phrase themselves.
        self.phrase: tuple[str, ...] = ()


class Phrases(Generic[Value]):
    """Values by their phrases, in lower case. Of two entries for one phrase, the later holds."""

    def __init__(
        self,
        entries: Iterable[tuple[Iterable[str], Value]],
        backward: bool = False,
        takes_commas: Callable[[Value], bool] = lambda _: False,
    ) -> None:
        self.takes_commas = takes_commas
        self.values: dict[tuple[str, ...], Value] = {}
        # The phrases that hold only as they are capitalised.
        self.capitals: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
        for phrases, value in entries:
            for written in (each for phrase in phrases for each in expand(phrase)):
                key = tuple(word.lower() for word in written)
                if key == written:
                    self.capitals.pop(key, None)
                elif key in self.capitals or key not in self.values:
                    self.capitals.setdefault(key, set()).add(written)
                self.values[key] = value
        self.root = Branch()
        for key in self.values:
            branch = self.root
            for word in reversed(key) if backward else key:
                branch = branch.following.get(word) or branch.following.setdefault(word, Branch())
            branch.phrase = key
