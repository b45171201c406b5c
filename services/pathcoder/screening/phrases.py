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
        # Their first two words, or their only one, which rule out most places quickly.
        self.openings = frozenset(key[:2] for key in self.values)
        # By the word that a search starts from: the lengths to try, longest first.
        self.lengths: dict[str, list[int]] = {}
        for word, length in sorted({(key[-backward], len(key)) for key in self.values}, reverse=True):
            self.lengths.setdefault(word, []).append(length)
