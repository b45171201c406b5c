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
from pathcoder.store.rows import case_finding, describe, read_record, read_said
from pathcoder.v1.gateway_pb2 import CodeReportResponse, LabelSynopsisResponse


class State(IntEnum):
    FLAGGED = 0
    UNFLAGGED = 1
    ACCEPTED = 2
    CORRECTED = 3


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

    @property
    def decided(self) -> Answer | None:
        return self.decisions[-1].answer if self.decisions else None

    @property
    def answer(self) -> Answer:
        return self.decided or Answer.suggested(self.said)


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
            query = "SELECT number FROM cases WHERE kind = ? AND (state >= ?) = ? ORDER BY number"
            numbers = [number for (number,) in connection.execute(query, (kind, State.ACCEPTED, decided))]
        for number in numbers:
            try:
                case = self.case(number)
            except MissingCaseError:
                continue
            if bool(case.decided) == decided:
                yield case

    def decide(self, number: int, revision: int, reviewer: str, answer: Answer | None) -> int:
        """Record a decision on the case as it was at `revision`, or with None withdraw it. Returns the new revision."""
        with self.database.writing() as connection:
            case = _unchanged(connection, number, revision)
            connection.execute(
                """INSERT INTO decisions (number, decided_at, reviewer, model_version, said, answer)
                SELECT number, ?, ?, model_version, said, ? FROM contents WHERE number = ?""",
                (_now(), reviewer, answer and answer.to_json(), number),
            )
            _summarise(connection, number, case.said, answer)
        return revision + 1

    def undo(self, number: int, revision: int, reviewer: str) -> int:
        """Go back to what held before the last decision. The history keeps both."""
        earlier = self.case(number).decisions[:-1]
        return self.decide(number, revision, reviewer, earlier[-1].answer if earlier else None)

    def delete(self, number: int, revision: int) -> None:
        with self.database.writing() as connection:
            if _unchanged(connection, number, revision).decided:
                raise InputError("a case that has been decided cannot be deleted")
            connection.execute("DELETE FROM cases WHERE number = ?", (number,))


def put(connection: sqlite3.Connection, kind: Kind, record: Record, said: Said) -> int:
    """Add one case within a transaction, as `Store.add` does, and return its number. The listener calls it too."""
    if (number := _find(connection, kind, record)) is None:
        number = _insert(connection, kind, record)
    elif _case(connection, number).decided:
        return number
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
        (kind, record.id, _digest(kind, record), _now()),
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


def _summarise(connection: sqlite3.Connection, number: int, said: Said, decided: Answer | None) -> None:
    if decided:
        state = State.CORRECTED if decided.corrects(said) else State.ACCEPTED
    else:
        state = State.FLAGGED if said.needs_review else State.UNFLAGGED
    if isinstance(said, CodeReportResponse):
        confidence = said.confidence
    else:
        confidence = min((each.probability for each in said.labels), default=0)
    terms = "|".join(["", *(decided or Answer.suggested(said)).terms, ""])
    finding = case_finding(decided.as_response(said, "") if decided else said)
    connection.execute(
        """UPDATE cases SET revision = revision + 1, state = ?, confidence = ?, terms = ?, reasons = ?, case_finding = ?
        WHERE number = ?""",
        (state, confidence, terms, " ".join(said.review_reasons), finding, number),
    )


def _case(connection: sqlite3.Connection, number: int) -> Case:
    row = connection.execute("SELECT * FROM cases JOIN contents USING (number) WHERE number = ?", (number,)).fetchone()
    if row is None:
        raise MissingCaseError("there is no such case; it may have been deleted")
    query = "SELECT decided_at, reviewer, model_version, answer FROM decisions WHERE number = ? ORDER BY sequence"
    decisions = tuple(
        Decision(decided_at, reviewer, version, Answer.from_json(answer) if answer else None)
        for decided_at, reviewer, version, answer in connection.execute(query, (number,))
    )
    return Case(number, row["kind"], row["revision"], State(row["state"]), read_record(row), read_said(row), decisions)


def _unchanged(connection: sqlite3.Connection, number: int, revision: int) -> Case:
    case = _case(connection, number)
    if case.revision != revision:
        change = f"decided by {case.decisions[-1].reviewer}" if case.decided else "changed"
        raise ConflictError(f"this case was {change} after you opened it, so nothing was saved; reload to see it")
    return case


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
