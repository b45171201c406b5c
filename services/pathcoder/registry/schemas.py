"""SEER's staging schemas: which one a tumour has, and the grade and site-specific items that it allows."""

import json
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from pathcoder.registry.codes import Codes
from pathcoder.registry.tables import FOLDER
from pathcoder.registry.tumor import FIRST_YEAR, Tumor

_SEXES = {"m": "1", "f": "2"}
_P16 = {"negative": "1", "positive": "2"}
_P16_BY_TYPE = {8085: "positive", 8086: "negative"}
_OROPHARYNX = Codes("C01 C02.4 C05.1 C05.2 C09-C11")


class Item(NamedTuple):
    # Single codes such as "X9", and ranges such as "001-100" or "0.1-99.9".
    codes: tuple[str, ...]
    first_year: int | None
    last_year: int | None

    def allows(self, value: str) -> bool:
        return any(value == each or _in_range(value, each) for each in self.codes)


class Schema(NamedTuple):
    id: str
    name: str
    # The grade items and the site-specific ones, by their NAACCR XML id.
    items: Mapping[str, Item]

    def allows(self, item: str, value: str, year: int) -> bool:
        """Whether the schema has the item in that year of diagnosis, and the value is one of its codes."""
        found = self.items.get(item)
        return bool(found and (found.first_year or year) <= year <= (found.last_year or year) and found.allows(value))


class _Way(NamedTuple):
    schema: Schema
    covers: Codes
    asks: Mapping[str, list[str]]


def schemas_for(tumor: Tumor, sex: str | None = None, p16: str | None = None) -> tuple[Schema, ...]:
    """Each schema that the tumour may have. Several remain where the choice needs a fact that is not given."""
    known = {"sex_at_birth": _SEXES.get((sex or "")[:1].lower())}
    if tumor in _OROPHARYNX:
        known["discriminator_2"] = _P16.get(p16 or _P16_BY_TYPE.get(tumor.morphology, ""))
    fitting = {
        way.schema.id: way.schema
        for way in _ways_for(tumor.site, tumor.histology, tumor.year)
        if all(known.get(fact) in (None, *values) for fact, values in way.asks.items())
    }
    return tuple(fitting.values())


def schema_for(tumor: Tumor, sex: str | None = None, p16: str | None = None) -> Schema | None:
    """The tumour's schema, if only one fits. `sex` is male or female, and `p16` positive or negative."""
    fitting = schemas_for(tumor, sex, p16)
    return fitting[0] if len(fitting) == 1 else None


def schema_id(tumor: Tumor, sex: str | None = None, p16: str | None = None) -> str | None:
    """NAACCR item 3800."""
    schema = schema_for(tumor, sex, p16)
    return schema.id if schema else None


def _in_range(value: str, span: str) -> bool:
    """A value is written as its range's ends are, with their decimals and leading zeros."""
    ends = re.fullmatch(r"([A-Z]*)((\d+)(\.\d+)?)-\1([\d.]+)", span)
    if not ends:
        return False
    prefix, low, whole, decimals, high = ends.groups()
    digits = rf"\d{{{len(whole)}}}" if len(low) == len(high) else r"(?:0|[1-9]\d*)"
    shape = prefix + digits + (rf"\.\d{{{len(decimals) - 1}}}" if decimals else "")
    return bool(re.fullmatch(shape, value, re.ASCII)) and float(low) <= float(value[len(prefix) :]) <= float(high)


@lru_cache(maxsize=4096)
def _ways_for(site: str, histology: str, year: int) -> tuple[_Way, ...]:
    if year < FIRST_YEAR:
        return ()
    return tuple(way for way in _ways() if way.covers.has(site, histology) and way.covers.has_year(year))


@cache
def _ways() -> list[_Way]:
    table = json.loads((FOLDER / "schemas.json").read_bytes())
    code_lists = [tuple(each.split()) for each in table["code_lists"]]
    ways = []
    for schema_id, each in table["schemas"].items():
        items = {name: Item(code_lists[listed], *years) for name, (listed, *years) in each["items"].items()}
        schema = Schema(schema_id, each["name"], items)
        ways += [_Way(schema, Codes(way.pop("covers")), way) for way in each["selection"]]
    return ways
