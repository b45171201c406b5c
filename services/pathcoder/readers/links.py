"""The FHIR resources that a report in NDJSON may refer to, whichever line or file they are in."""

import json
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import sqlite3

Resource = dict[str, Any]
_LINKED_TYPES = ("Observation", "Specimen", "Patient", "Binary")


class Links:
    """`everything` reads all the inputs again. It is called once, and only if a reference points ahead or nowhere."""

    def __init__(self, everything: Callable[[], Iterable[Resource]], *, in_memory: bool = False) -> None:
        self._everything: Callable[[], Iterable[Resource]] | None = everything
        self._in_memory = in_memory

    def add(self, resource: Resource) -> None:
        if resource.get("resourceType") in _LINKED_TYPES:
            name = f"{resource['resourceType']}/{resource.get('id')}"
            self._database.execute("REPLACE INTO resources VALUES (?, ?)", (ascii(name), json.dumps(resource)))

    def get(self, name: str) -> Resource | None:
        """`name` is as in "Observation/7"."""
        row = self._database.execute("SELECT json FROM resources WHERE name = ?", (ascii(name),)).fetchone()
        if row is None and self._everything:
            everything, self._everything = self._everything, None
            for resource in everything():
                self.add(resource)
            return self.get(name)
        return json.loads(row[0]) if row else None

    def close(self) -> None:
        if "_database" in vars(self):
            self._database.close()

    @cached_property
    def _database(self) -> "sqlite3.Connection":
        import sqlite3

        # Without a name, SQLite spills to a private file that is unlinked at once, so memory stays constant.
        database = sqlite3.connect(":memory:" if self._in_memory else "", check_same_thread=False)
        database.execute("CREATE TABLE resources (name TEXT PRIMARY KEY, json TEXT)")
        return database
