"""Keeps the cases, and the decisions on them."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from enum import IntEnum
from typing import cast

import numpy as np
from google.protobuf.json_format import MessageToJson

from pathcoder.errors import InputError
from pathcoder.readers import Record
from pathcoder.store.answer import Answer, Kind, Said
from pathcoder.store.database import Database
from pathcoder.store.rows import case_finding, date_of, describe, read_record, read_said
from pathcoder.store.versions import other_versions, replacement
from pathcoder.v1.gateway_pb2 import CodeReportResponse, LabelSynopsisResponse


class State(IntEnum):
    FLAGGED = 0
    UNFLAGGED = 1
    ACCEPTED = 2
    CORRECTED = 3
    # By a correction or a cancellation, which is reviewed in its place.
    REPLACED = 4


DECIDED = (State.ACCEPTED, State.CORRECTED)


class ConflictError(InputError):
    """The case is no longer as the reviewer saw it."""


class MissingCaseError(InputError):
    """No case has that number."""


@dataclass(frozen=True)
class Decision:
    decided_at: str
    reviewer: str
    model_version: str
    # None where the earlier decision was withdrawn.
    answer: Answer | None
    # "undo", "reopen" or "replaced". Empty for a plain decision.
    cause: str = ""


@dataclass(frozen=True)
class Case:
    number: int
    kind: Kind
    revision: int
    state: State
    record: Record
    said: Said
    # Oldest first.
    decisions: tuple[Decision, ...]
    replaced_by: int | None = None

    @property
    def decided(self) -> Answer | None:
        return self.decisions[-1].answer if self.decisions else None

    @property
    def answer(self) -> Answer:
        return self.decided or Answer.suggested(self.said)

    @property
    def last_answer(self) -> Answer:
        """As `answer`, but a decision that the lab's correction withdrew still counts."""
        *_, before, last = None, None, *self.decisions
        return (before and last and last.cause == "replaced" and before.answer) or self.answer

    @property
    def result(self) -> tuple[Record, Said]:
        """A reviewer's answer outranks the model's."""
        return self.record, self.decided.as_response(self.said, self.record.text) if self.decided else self.said

    @property
    def date(self) -> str:
        return date_of(self.record)


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database

    def find(self, kind: Kind, record: Record) -> int | None:
        with self.database.reading() as connection:
            return _find(connection, kind, record)

    def add(self, kind: Kind, results: Iterable[tuple[Record, Said]], *, known_only: bool = False) -> int:
        """Returns how many were new. A known case takes the new response, unless it has been decided."""
        added = 0
        with self.database.writing() as connection:
            for record, said in results:
                known = _find(connection, kind, record) is not None
                if known or not known_only:
                    put(connection, kind, record, said)
                    added += not known
        return added

    def case(self, number: int) -> Case:
        with self.database.reading() as connection:
            return _case(connection, number)

    def cases(self, kind: Kind, *, decided: bool) -> Iterator[Case]:
        """In the order of loading. No lock is held between cases."""
        with self.database.reading() as connection:
            query = "SELECT number FROM cases WHERE kind = ? AND (state IN (?, ?)) = ? ORDER BY number"
            numbers = [number for (number,) in connection.execute(query, (kind, *DECIDED, decided))]
        for number in numbers:
            try:
                case = self.case(number)
            except MissingCaseError:
                continue
            if bool(case.decided) == decided:
                yield case

    def replaced(self, number: int) -> list[Case]:
        """The versions whose place this one has taken, the last to come first."""
        with self.database.reading() as connection:
            return _replaced(connection, number)

    def decide(self, number: int, revision: int, reviewer: str, answer: Answer | None, cause: str = "") -> int:
        """Record a decision on the case as it was at `revision`, or with None withdraw it. Returns the new revision."""
        with self.database.writing() as connection:
            _decide(connection, _unchanged(connection, number, revision), reviewer, answer, cause)
        return revision + 1

    def undo(self, number: int, revision: int, reviewer: str) -> int:
        """Go back to what held before the last decision. The history keeps both."""
        earlier = self.case(number).decisions[:-1]
        return self.decide(number, revision, reviewer, earlier[-1].answer if earlier else None, "undo")

    def delete(self, number: int, revision: int) -> None:
        """With its text and its decisions. What it had replaced is open again."""
        with self.database.writing() as connection:
            _unchanged(connection, number, revision)
            remove(connection, number)


def remove(connection: sqlite3.Connection, number: int) -> None:
    connection.execute("DELETE FROM cases WHERE number = ?", (number,))
    for case in _replaced(connection, number):
        _note_replacement(connection, case.number, case.record)


def put(connection: sqlite3.Connection, kind: Kind, record: Record, said: Said) -> int:
    """Add one case within a transaction, as `Store.add` does, and return its number. The listener calls it too."""
    if (number := _find(connection, kind, record)) is None:
        number = _insert(connection, kind, record)
        _set_response(connection, number, said)
        if kind == "report":
            _note_replacement(connection, number, record)
            for other in other_versions(connection, number, record) if record.status else ():
                _note_replacement(connection, other, _case(connection, other).record)
    elif not _case(connection, number).decided:
        _set_response(connection, number, said)
    return number


def storable(record: Record) -> Record:
    """With one character for each half character, as the models saw it."""
    return replace(
        record, id=record.id.encode(errors="replace").decode(), text=record.text.encode(errors="replace").decode()
    )


def _digest(kind: Kind, record: Record) -> bytes:
    # Stored digests cover these six, so that a case is still known when its file is added again.
    names = ("record_number", "social_security_number", "last_name", "first_name", "birth_date", "reference")
    identity = [kind, record.id, record.text, {each: getattr(record.patient, each) for each in names}]
    identity += [record.collection_date, *filter(None, [record.status])]
    return hashlib.sha256(json.dumps(identity).encode()).digest()


def _find(connection: sqlite3.Connection, kind: Kind, record: Record) -> int | None:
    row = connection.execute("SELECT number FROM cases WHERE digest = ?", (_digest(kind, record),)).fetchone()
    return row[0] if row else None


def _insert(connection: sqlite3.Connection, kind: Kind, record: Record) -> int:
    inserted = connection.execute(
        """INSERT INTO cases (kind, id, digest, added_at, state, confidence, terms, reasons)
        VALUES (?, ?, ?, ?, 0, 0, '', '')""",
        (kind, record.id, _digest(kind, record), now()),
    )
    number = cast(int, inserted.lastrowid)
    source = {
        "place": record.place,
        "doubts": record.doubts,
        "patient": asdict(record.patient),
        "collection_date": record.collection_date,
        "status": record.status,
        "issued": record.issued,
    }
    connection.execute(
        "INSERT INTO contents (number, source, model_version, said, text) VALUES (?, ?, '', '', ?)",
        (number, json.dumps(source), record.text),
    )
    describe(connection, number, record)
    return number


def _set_response(connection: sqlite3.Connection, number: int, said: Said) -> None:
    embedding = None
    if isinstance(said, LabelSynopsisResponse):
        embedding = np.array(said.embedding, "<f4").tobytes()
        said = LabelSynopsisResponse.FromString(said.SerializeToString())
        said.ClearField("embedding")
    connection.execute(
        "UPDATE contents SET model_version = ?, said = ?, embedding = ? WHERE number = ?",
        (said.model_version, MessageToJson(said, preserving_proto_field_name=True, indent=None), embedding, number),
    )
    _summarise(connection, number, said, None)


def _decide(connection: sqlite3.Connection, case: Case, reviewer: str, answer: Answer | None, cause: str) -> None:
    connection.execute(
        """INSERT INTO decisions (number, decided_at, reviewer, model_version, said, answer, cause)
        SELECT number, ?, ?, model_version, said, ?, ? FROM contents WHERE number = ?""",
        (now(), reviewer, answer and answer.to_json(), cause, case.number),
    )
    _summarise(connection, case.number, case.said, answer)


def _note_replacement(connection: sqlite3.Connection, number: int, record: Record) -> None:
    """A decision on a report that the lab has since changed no longer holds."""
    later = replacement(connection, number, record)
    query = "UPDATE cases SET replaced_by = ?1 WHERE number = ?2 AND replaced_by IS NOT ?1"
    if connection.execute(query, (later, number)).rowcount:
        case = _case(connection, number)
        if later and case.decided:
            _decide(connection, case, "pathcoder", None, "replaced")
        else:
            _summarise(connection, number, case.said, case.decided)


def _replaced(connection: sqlite3.Connection, number: int) -> list[Case]:
    rows = connection.execute("SELECT number FROM cases WHERE replaced_by = ? ORDER BY number DESC", (number,))
    return [_case(connection, each) for (each,) in rows.fetchall()]


def _summarise(connection: sqlite3.Connection, number: int, said: Said, decided: Answer | None) -> None:
    status, later = connection.execute("SELECT status, replaced_by FROM cases WHERE number = ?", (number,)).fetchone()
    if decided:
        state = State.CORRECTED if decided.corrects(said) else State.ACCEPTED
    else:
        state = State.REPLACED if later else State.FLAGGED if said.needs_review or status else State.UNFLAGGED
    if isinstance(said, CodeReportResponse):
        confidence, finding = said.confidence, decided.finding if decided else case_finding(said)
    else:
        left_out = [1 - each.probability for each in said.possible_labels]
        confidence, finding = min([each.probability for each in said.labels] + left_out, default=0), ""
    terms = "|".join(["", *(decided or Answer.suggested(said)).terms, ""])
    connection.execute(
        """UPDATE cases SET revision = revision + 1, state = ?, confidence = ?, terms = ?, reasons = ?, case_finding = ?
        WHERE number = ?""",
        (state, confidence, terms, " ".join(said.review_reasons), finding, number),
    )


def _case(connection: sqlite3.Connection, number: int) -> Case:
    row = connection.execute("SELECT * FROM cases JOIN contents USING (number) WHERE number = ?", (number,)).fetchone()
    if row is None:
        raise MissingCaseError("there is no such case; it may have been deleted")
    record, said = read_record(row), read_said(row)
    query = """SELECT decided_at, reviewer, model_version, answer, cause
        FROM decisions WHERE number = ? ORDER BY sequence"""
    decisions = tuple(
        Decision(
            decided_at,
            reviewer,
            version,
            Answer.from_json(answer).without_stale_evidence(said) if answer else None,
            cause,
        )
        for decided_at, reviewer, version, answer, cause in connection.execute(query, (number,))
    )
    return Case(number, row["kind"], row["revision"], State(row["state"]), record, said, decisions, row["replaced_by"])


def _unchanged(connection: sqlite3.Connection, number: int, revision: int) -> Case:
    case = _case(connection, number)
    if case.revision != revision:
        change = f"decided by {case.decisions[-1].reviewer}" if case.decided else "changed"
        raise ConflictError(f"this case was {change} after you opened it, so nothing was saved; reload to see it")
    return case


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
