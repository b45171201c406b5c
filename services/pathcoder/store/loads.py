"""What became of each batch of files. It outlasts the process, so that no failure goes unseen."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal

from pathcoder.store.answer import Kind
from pathcoder.store.database import Database

Progress = Literal["asking", "loading", "finished", "stopped"]


@dataclass
class Tally:
    done: int = 0
    known: int = 0
    failed: int = 0

    def worded(self, done: str = "added") -> str:
        counts = {"already here": self.known, "failed": self.failed}
        return f"{self.done:,} {done}" + "".join(f", {count:,} {name}" for name, count in counts.items() if count)


@dataclass
class Load:
    kind: Kind
    title: str
    # Whether its cases are in the store already, and get new responses.
    again: bool = False
    progress: Progress = "loading"
    files: dict[str, Tally] = field(default_factory=dict)
    # They never quote a report.
    failures: list[str] = field(default_factory=list)
    number: int | None = None

    @property
    def total(self) -> Tally:
        return Tally(*map(sum, zip(*(asdict(each).values() for each in list(self.files.values())), strict=True)))

    @property
    def summary(self) -> str:
        counts = self.total.worded("done" if self.again else "added")
        if self.progress == "stopped":
            advice = "Run it again" if self.again else "Load the same files again"
            return f"{self.title}: stopped before the end, with {counts}. {advice} to go on."
        return f"{self.title}: {counts}{'.' if self.progress == 'finished' else ', still loading…'}"


class Loads:
    def __init__(self, database: Database) -> None:
        self._database = database

    def earlier(self) -> list[Load]:
        """Those of earlier runs. One that had not finished never will."""
        with self._database.reading() as connection:
            rows = connection.execute("SELECT number, progress FROM loads ORDER BY number").fetchall()
        loads = []
        for number, content in rows:
            fields = json.loads(content)
            fields["files"] = {name: Tally(**each) for name, each in fields["files"].items()}
            fields["progress"] = "finished" if fields["progress"] == "finished" else "stopped"
            loads.append(Load(**fields | {"number": number}))
        return loads

    def save(self, load: Load) -> None:
        with self._database.writing() as connection:
            query = "INSERT OR REPLACE INTO loads VALUES (?, ?)"
            load.number = connection.execute(query, (load.number, json.dumps(asdict(load)))).lastrowid

    def remove(self, load: Load) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM loads WHERE number = ?", (load.number,))
