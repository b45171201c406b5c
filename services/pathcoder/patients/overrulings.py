"""What a person has decided about two tumours, which outranks the rules."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Overruling(NamedTuple):
    """`first` and `second` are the keys of two tumours of one patient."""

    first: str
    second: str
    same_primary: bool


class Overrulings:
    def __init__(self, given: Iterable[Overruling]) -> None:
        self._by_key: dict[str, dict[str, bool]] = defaultdict(dict)
        for first, second, same_primary in given:
            self._by_key[first][second] = self._by_key[second][first] = same_primary

    def of(self, key: str) -> Mapping[str, bool]:
        """For each other tumour that this one was judged beside, whether they are one primary."""
        return self._by_key.get(key, {})
