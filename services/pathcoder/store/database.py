"""Opens a review database: one private SQLite file, with a versioned schema."""

import os
import sqlite3
import uuid
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pathcoder.errors import InputError, UnavailableError
from pathcoder.store.migrations import SCHEMA_VERSION, migrate

_APPLICATION_ID = int.from_bytes(b"PCRV")
_SQLITE_MAGIC = b"SQLite format 3\0"
_WAIT_SECONDS = 20


def is_sqlite(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC


class Database:
    """It may be shared between threads and processes. Only with `create` does opening it change the file.

    Without `create`, a file of an older schema is read through an upgraded copy in memory.
    """

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        self._address = f"{path.absolute().as_uri()}?mode=rw"
        self._is_copy = False
        try:
            if create:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            version = 0 if not path.stat().st_size and create else self._version()
            if version < SCHEMA_VERSION:
                if not create:
                    self._copy_to_memory()
                with self.writing() as connection:
                    migrate(connection)
                self._is_copy = not create
            if create and path.stat().st_mode & 0o077:
                path.chmod(0o600)
        except OSError as error:
            raise InputError(f"{path} cannot be opened: {error.strerror}") from error

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._connected() as connection, connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All of it is on disk when the block ends, or else none of it."""
        if self._is_copy:
            raise InputError(f"{self.path} has an older schema; `pathcoder review` upgrades it")
        with self._connected() as connection, connection:
            # The rollback journal, unlike WAL, leaves everything in the one file that a user would copy.
            connection.executescript(
                "PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; BEGIN IMMEDIATE"
            )
            yield connection

    def rewrite(self) -> None:
        """Leave nothing of a deleted row in the file. It needs free room of twice the file's size."""
        folder = str(self.path.absolute().parent).replace("'", "''")
        with self._connected() as connection:
            # The working copy holds reports, so it stays beside the file.
            connection.executescript(f"PRAGMA temp_store_directory = '{folder}'; PRAGMA secure_delete = ON; VACUUM")

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._address, _WAIT_SECONDS, isolation_level=None, uri=True)) as connection:
                connection.row_factory = sqlite3.Row
                yield connection
        except sqlite3.DatabaseError as error:
            # SQLite's own message may quote a value.
            cause = getattr(error, "sqlite_errorname", "SQLITE_ERROR")
            raise UnavailableError(f"{self.path} cannot be used ({cause}); is it full, locked or damaged?") from error

    def _copy_to_memory(self) -> None:
        address = f"file:{uuid.uuid4()}?mode=memory&cache=shared"
        # The copy lasts while this connection is open.
        copy = sqlite3.connect(address, uri=True, check_same_thread=False)
        weakref.finalize(self, copy.close)
        with self._connected() as connection:
            connection.backup(copy)
        self._address = address

    def _version(self) -> int:
        if is_sqlite(self.path):
            with self.reading() as connection:
                application, version = connection.execute(
                    "SELECT * FROM pragma_application_id, pragma_user_version"
                ).fetchone()
            if application == _APPLICATION_ID:
                if version > SCHEMA_VERSION:
                    raise InputError(
                        f"{self.path} has schema version {version}, and this release reads version {SCHEMA_VERSION}; "
                        "upgrade pathcoder"
                    )
                return int(version)
        raise InputError(f"{self.path} is not a pathcoder review database")
