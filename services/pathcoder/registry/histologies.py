"""The histology tables of the Solid Tumor Rules: for each organ, rows of a general type and its subtypes."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

from pathcoder.registry.codes import Codes
from pathcoder.registry.tables import read_table

# The same vague code twice does not show that two tumours are of one type.
_VAGUE = ("8000", "8010")


class Entry(NamedTuple):
    code: str
    rows: frozenset[int]
    # The more general types above it. Only a subtype has any.
    above: frozenset[str]


class Table:
    def __init__(self, text: str) -> None:
        rows: dict[str, set[int]] = defaultdict(set)
        above: dict[str, set[str]] = defaultdict(set)
        for row, type_ in enumerate(re.split("[;\n]", text)):
            general, _, subtypes = (part.split() for part in type_.partition(":"))
            for code in general:
                rows.setdefault(code, {row})
            for code in subtypes:
                rows[code] |= rows[general[0]]
                above[code] |= {*general, *above[general[0]]}
        self._entries = {code: Entry(code, frozenset(rows[code]), frozenset(above[code])) for code in rows}

    def entry(self, histology: str) -> Entry | None:
        return self._entries.get(histology) or self._entries.get(histology[:4])


class Kinship(NamedTuple):
    """How two histologies stand to each other in their organ's table."""

    same_row: bool = False
    # On one row, and not two of its subtypes.
    same_line: bool = False
    different_rows: bool = False
    different_subtypes: bool = False
    different_tables: bool = False
    unlisted: bool = False


@lru_cache(maxsize=4096)
def kinship(tables: str, site: str, histology: str, others_site: str, others_histology: str) -> Kinship:
    table = _table(tables, site)
    if table is not _table(tables, others_site):
        return Kinship(different_tables=True, unlisted=True)
    if histology == others_histology and not histology.startswith(_VAGUE):
        return Kinship(same_row=True, same_line=True)
    first, second = table.entry(histology), table.entry(others_histology)
    if not first or not second:
        return Kinship(unlisted=True)
    same_row = bool(first.rows & second.rows)
    one_line = first == second or first.code in second.above or second.code in first.above
    different_subtypes = bool(first.above and second.above) and not one_line
    return Kinship(same_row, same_row and not different_subtypes, not same_row, different_subtypes)


@cache
def _table(tables: str, site: str) -> Table:
    return next(table for sites, table in _tables(tables) if sites.has_site(site))


@cache
def _tables(name: str) -> list[tuple[Codes, Table]]:
    """The tables of one set of rules. The last holds what every site shares, for the sites that have no table."""
    written = read_table("histologies")[name]
    shared = "\n".join(each["rows"] for each in written if "sites" not in each)
    own = [(Codes(each["sites"]), Table(f"{each['rows']}\n{shared}")) for each in written if "sites" in each]
    return [*own, (Codes(""), Table(shared))]
