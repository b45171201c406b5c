"""What is declared of each count, and a count as a report states it. declarations.toml explains the fields."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Literal, NamedTuple

from pathcoder.phrase import Span

# Among a band's labels, any but `normal` and `iron deficiency`.
ANY_ABNORMAL = "abnormal"


class Band(NamedTuple):
    least: float
    word: str
    labels: Sequence[str] = ()


@dataclass(frozen=True)
class Declaration:
    name: str
    label: str
    kind: Literal["percentage", "ratio"]
    bounds: Sequence[float]
    cues: Sequence[str]
    # Lowest first.
    bands: Sequence[Band]
    examples: Sequence[Mapping[str, str]]
    parts: Sequence[str] = ()
    are_stages: bool = False
    is_grave: bool = False

    @property
    def unit(self) -> str:
        return "%" if self.kind == "percentage" else ":1"

    @property
    def usual(self) -> float:
        """The least value that needs no label."""
        return next(each.least for each in self.bands if not each.labels)

    def band(self, value: float) -> Band:
        return next(each for each in reversed(self.bands) if value >= each.least)


class Source(Enum):
    """What was counted. Of the marrow's counts, the first kind here is preferred."""

    ASPIRATE = "aspirate"
    BIOPSY = "biopsy"
    FLOW = "flow"
    BLOOD = "blood"
    EARLIER = "previous"

    @property
    def is_marrow(self) -> bool:
        return self not in (Source.BLOOD, Source.EARLIER)


class Statement(NamedTuple):
    name: str
    # The least and the most that it can be, in percent. They differ for a bound, and where the text leaves doubt.
    least: float
    most: float
    source: Source
    number: Span
    # The name and the number.
    evidence: Span
    # The name of one of the cells that add up to the count.
    part: str = ""

    @property
    def is_exact(self) -> bool:
        return self.least == self.most


_DECLARED = tomllib.loads(Path(__file__).with_name("declarations.toml").read_text("utf-8"))
OTHER_CELLS: Sequence[str] = _DECLARED["other_cells"]
COUNTS: Mapping[str, Declaration] = {
    name: Declaration(name, **fields | {"bands": [Band(**each) for each in fields["bands"]]})
    for name, fields in _DECLARED["counts"].items()
}
