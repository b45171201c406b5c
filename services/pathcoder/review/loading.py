"""Runs new cases through the models and into the store, in the background so that reviewing can start at once."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import cast

from pathcoder.api import Client
from pathcoder.errors import InputError, PathcoderError
from pathcoder.readers import Record
from pathcoder.store.answer import Kind, Said
from pathcoder.store.store import Store, storable
from pathcoder.writers import paired

_FAILURES_KEPT = 100
_COMMIT_SECONDS = 0.5

Records = Generator[Record, None, None]


@dataclass
class Job:
    kind: Kind
    title: str
    # Whether its cases are in the store already, and get new responses.
    again: bool = False
    done: int = 0
    known: int = 0
    failed: int = 0
    failures: list[str] = field(default_factory=list)
    finished: bool = False

    @property
    def summary(self) -> str:
        counts = {"already here": self.known, "failed": self.failed}
        rest = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
        return f"{self.title}: {self.done:,} {'done' if self.again else 'added'}{rest}"


class Loader:
    def __init__(self, store: Store, client: Client, tell: Callable[[str], object]) -> None:
        self._store, self._client, self._tell = store, client, tell
        self._worker = ThreadPoolExecutor(1)
        self._closing = False
        self.jobs: list[Job] = []

    def add_one(self, kind: Kind, record: Record) -> int:
        """The case's number, whether or not it is new."""
        record = storable(record)
        if self._store.find(kind, record) is None:
            said = self._client.code(record) if kind == "report" else self._client.label(record, embed=True)
            self._store.add(kind, [(record, said)])
        return cast(int, self._store.find(kind, record))

    def start(self, kind: Kind, title: str, records: Records, *, again: bool = False) -> Future[None]:
        job = Job(kind, title, again)
        self.jobs.append(job)
        return self._worker.submit(self._run, job, records)

    def start_again(self, kind: Kind) -> Future[None]:
        """Give the open cases the current model's answers."""
        records = (case.record for case in self._store.cases(kind, decided=False))
        return self.start(kind, f"Each open {kind}, with the current model", records, again=True)

    def dismiss_finished(self) -> None:
        for job in [each for each in self.jobs if each.finished]:
            self.jobs.remove(job)

    def close(self) -> None:
        self._closing = True
        self._worker.shutdown()

    def _run(self, job: Job, records: Records) -> None:
        try:
            with closing(records):
                self._load(job, records)
            if not (job.done or job.known or job.failed or job.again or self._closing):
                raise InputError("the input holds no records")
        except Exception as error:
            cause = error if isinstance(error, PathcoderError) else f"an internal error ({type(error).__name__})"
            job.failures.insert(0, f"Loading stopped: {cause}. Load the same files again to go on.")
            self._tell(job.failures[0])
        self._tell(f"{job.summary}.")
        job.finished = True

    def _load(self, job: Job, records: Iterable[Record]) -> None:
        answer = self._client.code_many if job.kind == "report" else partial(self._client.label_many, embed=True)
        waiting: list[tuple[Record, Said]] = []

        def commit() -> None:
            # A case that was deleted while the model had it must stay deleted.
            added = self._store.add(job.kind, waiting, known_only=job.again)
            job.done += len(waiting) if job.again else added
            job.known += 0 if job.again else len(waiting) - added
            waiting.clear()

        due = 0.0
        try:
            for record, response in paired(answer, self._wanted(job, records)):
                if response.HasField("error"):
                    self._fail(job, record.error or f"{record.place}: {response.error.message}")
                else:
                    waiting.append((record, cast(Said, response)))
                if time.monotonic() > due:
                    commit()
                    due = time.monotonic() + _COMMIT_SECONDS
        finally:
            commit()

    def _wanted(self, job: Job, records: Iterable[Record]) -> Iterator[Record]:
        for record in map(storable, records):
            if self._closing:
                return
            if job.again or self._store.find(job.kind, record) is None:
                yield record
            else:
                job.known += 1

    def _fail(self, job: Job, message: str) -> None:
        job.failed += 1
        if len(job.failures) < _FAILURES_KEPT:
            job.failures.append(message)
        self._tell(f"Failed: {message}")
