"""Which cases are listed, and in what order."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from pathcoder.store.answer import CASE_FINDINGS, Kind
from pathcoder.store.database import Database
from pathcoder.store.store import DECIDED, State

PAGE_ROWS = 50
# As in the paper's active learning, a label is rare until this many reviewed cases have it.
ENOUGH_CASES = 20

# Each choice's title, and the states that it lists.
STATES = {
    "open": ("Open", (State.FLAGGED, State.UNFLAGGED)),
    "flagged": ("Needs review", (State.FLAGGED,)),
    "unflagged": ("Not flagged", (State.UNFLAGGED,)),
    "reviewed": ("Reviewed", DECIDED),
    "corrected": ("Corrected", (State.CORRECTED,)),
    "all": ("All", tuple(State)),
}
# Each choice's title, and its condition. The first keeps corrections, and what a reviewer has seen.
FINDINGS = {
    "": ("For the registry", f"(case_finding != 'not_reportable' OR status != '' OR state >= {State.ACCEPTED})"),
    **{name: (title, f"case_finding = '{name}'") for name, title in CASE_FINDINGS.items()},
    "any": ("Any", "1"),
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
    finding: str = ""
    # A label, the start of a code, or words of a code's name.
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
    case_finding: str
    date: str
    source_name: str
    status: str
    record_number: str


class WorkList:
    """`named` gives the codes that some words stand for."""

    def __init__(self, database: Database, named: Callable[[str], set[str]] = lambda _: set()) -> None:
        self._database, self._named = database, named

    def rows(self, chosen: Filter, offset: int = 0, limit: int = PAGE_ROWS, passed: Sequence[int] = ()) -> list[Row]:
        """What needs review comes first, the least sure first. Synopses of the rarest labels come before those."""
        order = "state, confidence, number"
        with self._database.reading() as connection:
            condition, values = self._condition(connection, chosen)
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
            query = f"SELECT {', '.join(Row._fields)} FROM cases WHERE number = ?"
            found = [connection.execute(query, tuple(each)).fetchone() for each in numbers]
        return [
            Row(number, id, State(state), confidence, _split(terms), reasons.split(), *rest)
            for number, id, state, confidence, terms, reasons, *rest in found
        ]

    def count(self, chosen: Filter) -> int:
        with self._database.reading() as connection:
            condition, values = self._condition(connection, chosen)
            return int(connection.execute(f"SELECT count(*) FROM cases WHERE {condition}", values).fetchone()[0])

    def totals(self, kind: Kind, finding: str = "") -> dict[str, int]:
        """How many cases each of STATES lists, and how many open ones are "hidden" by the choice of `finding`."""
        query = f"SELECT state, count(*), sum({FINDINGS[finding][1]}) FROM cases WHERE kind = ? GROUP BY state"
        with self._database.reading() as connection:
            rows = connection.execute(query, (kind,)).fetchall()
        listed = {name: sum(row[2] for row in rows if row[0] in states) for name, (_, states) in STATES.items()}
        return listed | {"hidden": sum(row[1] - row[2] for row in rows if row[0] < State.ACCEPTED)}

    def reviewed(self, kind: Kind) -> tuple[int, int]:
        """How many there are, and how many of those a registry's file leaves out."""
        query = """SELECT count(*), total(case_finding = 'not_reportable' AND status = '')
            FROM cases WHERE kind = ? AND state IN (?, ?)"""
        with self._database.reading() as connection:
            count, cleared = connection.execute(query, (kind, *DECIDED)).fetchone()
        return count, int(cleared)

    def label_counts(self) -> Counter[str]:
        """How many reviewed synopses have each label."""
        with self._database.reading() as connection:
            return _label_counts(connection)

    def _condition(self, connection: sqlite3.Connection, chosen: Filter) -> tuple[str, list[object]]:
        _, states = STATES[chosen.state]
        _, least, most = CONFIDENCES[chosen.confidence]
        condition = "kind = ? AND state BETWEEN ? AND ? AND confidence >= ? AND confidence < ?"
        condition += f" AND {FINDINGS[chosen.finding][1]}"
        values: list[object] = [chosen.kind, min(states), max(states), least, most]
        if chosen.kind == "report" and (codes := self._named(chosen.term)):
            connection.create_function("is_named", 1, cache(lambda terms: not codes.isdisjoint(_split(terms))))
            condition += " AND is_named(terms)"
        elif chosen.term:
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
