"""The FHIR resources that a report in NDJSON may refer to, whichever line or file they are in."""

import hashlib
import json
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import sqlite3

Resource = dict[str, Any]
# A resource, after the name of its file.
Filed = tuple[str, Resource]
_LINKED_TYPES = ("Observation", "Specimen", "Patient", "Binary")


class Links:
    """`everything` reads all the inputs again. It is called once, and only if a reference points ahead or nowhere."""

    def __init__(self, everything: Callable[[], Iterable[Filed]], *, in_memory: bool = False) -> None:
        self._everything: Callable[[], Iterable[Filed]] | None = everything
        self.in_memory = in_memory

    def add(self, file: str, resource: Resource) -> None:
        if resource.get("resourceType") in _LINKED_TYPES:
            name, content = f"{resource['resourceType']}/{resource.get('id')}", json.dumps(resource)
            row = (ascii(name), ascii(file), hashlib.sha256(content.encode()).digest(), content)
            self._database.execute("INSERT OR IGNORE INTO resources VALUES (?, ?, ?, ?)", row)

    def get(self, file: str, name: str) -> Resource | None:
        """`name` is as in "Observation/7". Two senders may use one id, so a name with two meanings has none."""
        found = self._contents("name = ? AND file = ?", name, file)
        if not found and self._everything:
            everything, self._everything = self._everything, None
            for each in everything():
                self.add(*each)
            return self.get(file, name)
        found = found or self._contents("name = ?", name)
        return json.loads(found[0]) if len(found) == 1 else None

    def close(self) -> None:
        if "_database" in vars(self):
            self._database.close()

    def _contents(self, condition: str, *values: str) -> list[str]:
        query = f"SELECT DISTINCT json FROM resources WHERE {condition} LIMIT 2"
        return [content for (content,) in self._database.execute(query, [ascii(each) for each in values])]

    @cached_property
    def _database(self) -> "sqlite3.Connection":
        import sqlite3

        # Without a name, SQLite spills to a private file that is unlinked at once, so memory stays constant.
        database = sqlite3.connect(":memory:" if self.in_memory else "", check_same_thread=False)
        database.execute("CREATE TABLE resources (name, file, digest, json, PRIMARY KEY (name, file, digest))")
        return database
