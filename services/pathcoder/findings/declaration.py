"""What is declared of each finding. declarations.toml holds them all, and docs/findings.md explains its fields."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, get_args

from pathcoder.findings import numbers, tnm
from pathcoder.findings.numbers import Mention

Kind = Literal["category", "whole_number", "tally", "length", "percentage", "T", "N", "M"]
Combination = Literal["likeliest", "highest", "latest", "sum"]

_PARSERS: dict[Kind, Callable[[str, int, int], Iterator[Mention]]] = {
    "whole_number": numbers.whole_numbers,
    "tally": numbers.whole_numbers,
    "length": numbers.lengths,
    "percentage": numbers.percentages,
    "T": partial(tnm.categories, "T"),
    "N": partial(tnm.categories, "N"),
    "M": partial(tnm.categories, "M"),
}
# "12/12 nodes are free of tumor" counts none as positive. "3/3 nodes free of extranodal spread" is not such a phrase.
_ALL_CLEAR = re.compile(
    r"(\w+)(?: ?/ ?| (?:out )?of )\1\b\)? (?:(?!pos|metast|involv|with|contain|and\b|but\b|margin)[a-z-]+ ){0,5}?"
    r"(?:negative|free|benign|uninvolved|not involved|(?:without|with no)(?= (?:tumou?r|metast|carcinoma|malign)))\b"
    r"(?! (?:(?:for|of) )?(?:extra|peri|caps|margin))",
    re.IGNORECASE,
)
_UNITS: dict[Kind, str] = {"length": "mm", "percentage": "%"}


@dataclass(frozen=True)
class Declaration:
    name: str
    label: str
    kind: Kind
    # The plain question, then its other wordings.
    questions: Sequence[str]
    # Words that stand near any statement of it. They locate a label that has no evidence.
    cues: Sequence[str]
    # Each has a `text`, and the `value` that it gives, unless it gives none.
    examples: Sequence[Mapping[str, str]]
    # A category's values, each with its other spellings in label files.
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # The least and the most that a number can be.
    bounds: Sequence[float] = ()
    # Codes by their start, such as "C50" or "872", or ranges such as "C15-C26". Empty means all.
    sites: Sequence[str] = ()
    histologies: Sequence[str] = ()
    # Codes of either axis that it never applies to.
    never: Sequence[str] = ()
    combine: Combination = "likeliest"
    # Another finding that this one cannot exceed.
    at_most: str = ""
    # For each value that can be part of a tumour's name, a pattern for it there.
    in_name: Mapping[str, str] = field(default_factory=dict)
    # Other names for its column in label files.
    columns: Sequence[str] = ()
    naaccr: Mapping[str, Any] = field(default_factory=dict)
    fhir: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for given, allowed in ((self.kind, get_args(Kind)), (self.combine, get_args(Combination))):
            if given not in allowed:
                raise ValueError(f"the finding {self.name} has {given!r}, which is none of {', '.join(allowed)}")
        if (self.kind == "category") != bool(self.values) or self.is_stage == bool(self.values or self.bounds):
            raise ValueError(f"the finding {self.name} needs `values` if it is a category, and `bounds` if a number")

    @property
    def is_stage(self) -> bool:
        return self.kind in ("T", "N", "M")

    @property
    def unit(self) -> str:
        return _UNITS.get(self.kind, "")

    @cached_property
    def cue(self) -> re.Pattern[str]:
        """A cue of one or two letters counts only as a word of its own."""
        cues = (each if len(each) > 2 else rf"(?<![a-z])y?{each}(?![a-z])" for each in map(re.escape, self.cues))
        return re.compile("|".join(cues), re.IGNORECASE)

    def applies_to(self, site: str, histology: str) -> bool:
        wanted = ((site, self.sites), (histology, self.histologies))
        excluded = _is_among(site, self.never) or _is_among(histology, self.never)
        return not excluded and all(not listed or _is_among(code, listed) for code, listed in wanted)

    def mentions(self, text: str, start: int, end: int) -> Iterator[Mention]:
        """All that could be its value in `text[start:end]`. A category has none, since the model names its value."""
        for each in _PARSERS[self.kind](text, start, end) if self.kind != "category" else ():
            if not self.bounds or self.bounds[0] <= float(each.value) <= self.bounds[1]:
                yield each._replace(value="0") if self.at_most and _ALL_CLEAR.match(text, each.start) else each

    def spelled(self, typed: str) -> str | None:
        """A value as a person or a label file gives it, in the product's spelling. None if it is no such value."""
        typed = typed.strip()
        if self.kind == "category":
            known = {each.lower(): value for value, others in self.values.items() for each in (*others, value)}
            return known.get(typed.lower().removesuffix(".0"))
        if self.is_stage:
            category = typed.lower() if self.kind in typed.upper() else self.kind + typed
            found = next(self.mentions(category, 0, len(category)), None)
            is_whole = found and not found.start and category[found.end :].lstrip()[:1] in ("", "(")
            return found.value if found and is_whole else None
        try:
            number = float(typed.lower().removesuffix(self.unit).replace(",", "."))
        except ValueError:
            return None
        fits = self.bounds[0] <= number <= self.bounds[1] and (self.unit or number.is_integer())
        return numbers.spelled(number) if fits else None


def _is_among(code: str, listed: Sequence[str]) -> bool:
    for each in listed:
        first, _, last = each.partition("-")
        if first <= code[: len(first)] <= (last or first):
            return True
    return False


DECLARATIONS: Mapping[str, Declaration] = {
    name: Declaration(name, **fields)
    for name, fields in tomllib.loads(Path(__file__).with_name("declarations.toml").read_text("utf-8")).items()
}
