"""Runs new cases through the models and into the store, in the background so that reviewing can start at once."""

import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from typing import cast

from pathcoder.api import Client
from pathcoder.errors import InputError, PathcoderError
from pathcoder.readers import Record, read_held
from pathcoder.readers.source import MEGABYTE, Options
from pathcoder.review.uploads import Question, question_on
from pathcoder.store.answer import Kind, Said
from pathcoder.store.loads import Load, Loads, Tally
from pathcoder.store.rows import source_name
from pathcoder.store.store import Store, storable
from pathcoder.writers import paired

MAX_UPLOAD_BYTES = 256 * MEGABYTE
MAX_FILES = 1000
_FAILURES_KEPT = 100
_COMMIT_SECONDS = 0.5

Records = Generator[Record, None, None]


class Loader:
    def __init__(self, store: Store, client: Client, tell: Callable[[str], object]) -> None:
        self._store, self._client, self._tell = store, client, tell
        self._saved = Loads(store.database)
        self._worker = ThreadPoolExecutor(1)
        self._closing = False
        # Both by the number of a load.
        self._held_bytes: dict[int | None, int] = {}
        self.questions: dict[int | None, Question] = {}
        self.loads = self._saved.earlier()

    def add_one(self, kind: Kind, record: Record) -> int:
        """The case's number, whether or not it is new."""
        record = storable(record)
        if self._store.find(kind, record) is None:
            said = self._client.code(record) if kind == "report" else self._client.label(record, embed=True)
            self._store.add(kind, [(record, said)])
        return cast(int, self._store.find(kind, record))

    def start(self, kind: Kind, title: str, records: Records, *, again: bool = False, size: int = 0) -> Future[None]:
        """`size` is the memory that `records` holds until they are read."""
        return self._worker.submit(self._run, self._listed(Load(kind, title, again), size), records)

    def start_again(self, kind: Kind) -> Future[None]:
        """Give the open cases the current model's answers."""
        records = (case.record for case in self._store.cases(kind, decided=False))
        return self.start(kind, f"Each open {kind}, with the current model", records, again=True)

    def start_upload(self, kind: Kind, files: dict[str, bytes], options: Options) -> list[Future[None]]:
        """A file that leaves a question open waits for its answer, and the others go ahead."""
        if sum(self._held_bytes.copy().values()) + sum(map(len, files.values())) > 2 * MAX_UPLOAD_BYTES:
            raise InputError("too much is waiting to be loaded; try again when the earlier files are done")
        clear = {}
        for name, content in files.items():
            if question := question_on(name, content, options):
                self.questions[self._listed(Load(kind, name, progress="asking"), len(content)).number] = question
            else:
                clear[name] = content
        title = next(iter(clear)) if len(clear) == 1 else f"{len(clear)} files"
        records = (record for record in read_held(clear, options))
        return [self.start(kind, title, records, size=sum(map(len, clear.values())))] if clear else []

    def answer(self, number: int, choice: str) -> list[Future[None]]:
        question = self.questions.get(number)
        if not question or choice not in question.choices:
            raise InputError("that file no longer waits for an answer")
        (load,) = (each for each in self.loads if each.number == number)
        self.dismiss(number)
        return self.start_upload(load.kind, {load.title: question.content}, question.choices[choice].options)

    def dismiss(self, number: int) -> None:
        for load in [each for each in self.loads if each.number == number and each.progress != "loading"]:
            self._saved.remove(load)
            self.loads.remove(load)
            self.questions.pop(number, None)
            self._held_bytes.pop(number, None)

    def stop(self) -> None:
        """What the models already have is stored, and nothing more is read."""
        self._closing = True

    def close(self) -> None:
        self.stop()
        self._worker.shutdown()

    def _listed(self, load: Load, size: int) -> Load:
        self._saved.save(load)
        self._held_bytes[load.number] = size
        self.loads.append(load)
        return load

    def _run(self, load: Load, records: Records) -> None:
        is_whole = False
        try:
            with closing(records):
                self._load(load, records)
            is_whole = not self._closing
            if is_whole and not (load.files or load.again):
                raise InputError("the input holds no records")
        except Exception as error:
            cause = error if isinstance(error, PathcoderError) else f"an internal error ({type(error).__name__})"
            load.failures.insert(0, f"Loading stopped: {cause}.")
            self._tell(load.failures[0])
        load.progress = "finished" if is_whole else "stopped"
        self._held_bytes.pop(load.number, None)
        with suppress(PathcoderError):
            # A load that went well is no news at the next start.
            is_news = load.failures or not is_whole
            (self._saved.save if is_news else self._saved.remove)(load)
        self._tell(load.summary)

    def _load(self, load: Load, records: Iterable[Record]) -> None:
        answer = self._client.code_many if load.kind == "report" else partial(self._client.label_many, embed=True)
        waiting: dict[str, list[tuple[Record, Said]]] = defaultdict(list)

        def commit() -> None:
            while waiting:
                results = waiting.pop(next(iter(waiting)))
                # A case that was deleted while the model had it must stay deleted.
                added = self._store.add(load.kind, results, known_only=load.again)
                tally = _tally(load, results[0][0])
                tally.done += len(results) if load.again else added
                tally.known += 0 if load.again else len(results) - added
            self._saved.save(load)

        due = 0.0
        try:
            for record, response in paired(answer, self._wanted(load, records)):
                if response.HasField("error"):
                    self._fail(load, record, record.error or f"{record.place}: {response.error.message}")
                else:
                    waiting[_file(load, record)].append((record, cast(Said, response)))
                if time.monotonic() > due:
                    commit()
                    due = time.monotonic() + _COMMIT_SECONDS
        finally:
            commit()

    def _wanted(self, load: Load, records: Iterable[Record]) -> Iterator[Record]:
        for record in map(storable, records):
            if self._closing:
                return
            if load.again or self._store.find(load.kind, record) is None:
                yield record
            else:
                _tally(load, record).known += 1

    def _fail(self, load: Load, record: Record, message: str) -> None:
        _tally(load, record).failed += 1
        if len(load.failures) < _FAILURES_KEPT:
            load.failures.append(message)
        self._tell(f"Failed: {message}")


def _file(load: Load, record: Record) -> str:
    name = "" if load.again else source_name(record)
    return name if name in load.files or len(load.files) < MAX_FILES else "The other files"


def _tally(load: Load, record: Record) -> Tally:
    return load.files.setdefault(_file(load, record), Tally())
