"""Which cases are listed, and in what order."""

import json
import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from pathcoder.store.answer import Kind
from pathcoder.store.database import Database
from pathcoder.store.store import State

PAGE_ROWS = 50
# As in the paper's active learning, a label is rare until this many reviewed cases have it.
ENOUGH_CASES = 20

# Each choice's title, and the states that it lists.
STATES = {
    "open": ("Open", (State.FLAGGED, State.UNFLAGGED)),
    "flagged": ("Needs review", (State.FLAGGED,)),
    "unflagged": ("Not flagged", (State.UNFLAGGED,)),
    "reviewed": ("Reviewed", (State.ACCEPTED, State.CORRECTED)),
    "corrected": ("Corrected", (State.CORRECTED,)),
    "all": ("All", tuple(State)),
}
CONFIDENCES = {
    "": ("Any", 0, 2),
    "under-50": ("Under 50%", 0, 0.5),
    "under-80": ("Under 80%", 0, 0.8),
    "under-95": ("Under 95%", 0, 0.95),
    "from-95": ("95% or more", 0.95, 2),
}


@dataclass(frozen=True)
class Filter:
    kind: Kind = "report"
    state: str = "open"
    # A label, or the start of a code.
    term: str = ""
    confidence: str = ""
    # A part of the id.
    id: str = ""


class Row(NamedTuple):
    number: int
    id: str
    state: State
    confidence: float
    terms: list[str]
    reasons: list[str]


class WorkList:
    def __init__(self, database: Database) -> None:
        self._database = database

    def rows(self, chosen: Filter, offset: int = 0, limit: int = PAGE_ROWS, passed: Sequence[int] = ()) -> list[Row]:
        """What needs review comes first, the least sure first. Synopses of the rarest labels come before those."""
        condition, values = _condition(chosen)
        order = "state, confidence, number"
        with self._database.reading() as connection:
            if chosen.kind == "synopsis":
                counts = _label_counts(connection)
                rarity = cache(lambda terms: min([ENOUGH_CASES, *(counts[each] for each in _split(terms))]))
                connection.create_function("rarity", 1, rarity)
                order = f"CASE WHEN state < {State.ACCEPTED} THEN rarity(terms) ELSE {ENOUGH_CASES} END, {order}"
            numbers = connection.execute(
                f"""SELECT number FROM cases WHERE {condition} AND number NOT IN (SELECT value FROM json_each(?))
                ORDER BY {order} LIMIT ? OFFSET ?""",
                (*values, json.dumps(passed), limit, offset),
            ).fetchall()
            query = "SELECT number, id, state, confidence, terms, reasons FROM cases WHERE number = ?"
            found = [connection.execute(query, tuple(each)).fetchone() for each in numbers]
        return [
            Row(number, id, State(state), confidence, _split(terms), reasons.split())
            for number, id, state, confidence, terms, reasons in found
        ]

    def count(self, chosen: Filter) -> int:
        condition, values = _condition(chosen)
        with self._database.reading() as connection:
            return int(connection.execute(f"SELECT count(*) FROM cases WHERE {condition}", values).fetchone()[0])

    def totals(self, kind: Kind) -> dict[str, int]:
        """How many cases each of STATES lists."""
        with self._database.reading() as connection:
            counts = dict(connection.execute("SELECT state, count(*) FROM cases WHERE kind = ? GROUP BY 1", (kind,)))
        return {name: sum(counts.get(each, 0) for each in states) for name, (_, states) in STATES.items()}

    def label_counts(self) -> Counter[str]:
        """How many reviewed synopses have each label."""
        with self._database.reading() as connection:
            return _label_counts(connection)


def _condition(chosen: Filter) -> tuple[str, list[object]]:
    _, states = STATES[chosen.state]
    _, least, most = CONFIDENCES[chosen.confidence]
    condition = "kind = ? AND state BETWEEN ? AND ? AND confidence >= ? AND confidence < ?"
    values: list[object] = [chosen.kind, min(states), max(states), least, most]
    if chosen.term:
        condition += " AND instr(terms, ?)"
        values.append(f"|{chosen.term}|" if chosen.kind == "synopsis" else f"|{chosen.term}")
    if chosen.id:
        condition += " AND instr(lower(id), lower(?))"
        values.append(chosen.id)
    return condition, values


def _label_counts(connection: sqlite3.Connection) -> Counter[str]:
    query = "SELECT terms, count(*) FROM cases WHERE kind = 'synopsis' AND state >= ? GROUP BY terms"
    counts: Counter[str] = Counter()
    for terms, count in connection.execute(query, (State.ACCEPTED,)):
        counts.update(dict.fromkeys(_split(terms), count))
    return counts


def _split(terms: str) -> list[str]:
    return terms.split("|")[1:-1]
