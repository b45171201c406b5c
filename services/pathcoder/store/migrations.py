"""Brings a database to the current schema. A new file takes the same steps as an old one."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from pathcoder.store.answer import Answer
from pathcoder.store.rows import case_finding, describe, read_record, read_said

SCHEMA_VERSION = 2
# A version's steps are the scripts whose names start with its number. Released ones are never edited.
_SCRIPTS = Path(__file__).with_name("schema")


def migrate(connection: sqlite3.Connection) -> None:
    """Call it in a transaction, so that an interrupted upgrade leaves the old file whole."""
    (found,) = connection.execute("PRAGMA user_version").fetchone()
    for version in range(found + 1, SCHEMA_VERSION + 1):
        for script in sorted(_SCRIPTS.glob(f"{version}[._]*sql")):
            for statement in _statements(script):
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {version}")
    if found == 1:
        _describe_cases(connection)


def _statements(script: Path) -> Iterator[str]:
    # `executescript` would end the transaction.
    statement = ""
    for line in script.read_text().splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def _describe_cases(connection: sqlite3.Connection) -> None:
    last_answer = "SELECT answer FROM decisions WHERE number = contents.number ORDER BY sequence DESC LIMIT 1"
    query = f"SELECT *, ({last_answer}) AS answer FROM contents CROSS JOIN cases USING (number)"
    for row in connection.execute(query):
        describe(connection, row["number"], read_record(row))
        finding = Answer.from_json(row["answer"]).finding if row["answer"] else case_finding(read_said(row))
        query = "UPDATE cases SET case_finding = ? WHERE number = ? AND kind = 'report'"
        connection.execute(query, (finding, row["number"]))
