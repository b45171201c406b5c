"""Where results go: a stream, or a file that a killed job can take up again."""

import hashlib
import json
import os
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import click

from pathcoder.errors import InputError
from pathcoder.readers import Record

_CHECKPOINT_SECONDS = 1.0


class Output:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        # How many results of each outcome were written.
        self.tally: Counter[str] = Counter()

    def remaining(self, records: Iterable[Record]) -> Iterable[Record]:
        """Those that have no result yet."""
        return records

    def add(self, record: Record, outcome: str, text: str) -> None:
        self._write(text)
        self.tally[outcome] += 1

    def write_whole(self, pieces: Iterable[str]) -> None:
        """For output that follows from all the records together, and so cannot be taken up again."""
        for each in pieces:
            self._write(each)

    def finish(self, closing: str) -> None:
        if self.tally:
            self._write(closing)

    def _write(self, text: str) -> None:
        # Always UTF-8, whatever the locale, since XML and JSON say so.
        self._stream.write((text if self._stream.isatty() else click.unstyle(text)).encode(errors="replace"))
        self._stream.flush()


class ResumableOutput(Output):
    """A checkpoint says how many bytes are whole results, and for which inputs. Later ones are made again."""

    def __init__(self, stream: BinaryIO, path: Path, job: str) -> None:
        super().__init__(stream)
        self._path, self._job = path, hashlib.sha256(ascii(job).encode()).hexdigest()
        self._checkpoint = path.with_name(f".{path.name}.progress")
        self._inputs = hashlib.sha256()
        self._saved_inputs, self._saved_bytes = self._inputs.hexdigest(), 0
        self._due = 0.0
        self._has_started = False

    def resume(self) -> None:
        size = os.fstat(self._stream.fileno()).st_size
        try:
            saved = json.loads(self._checkpoint.read_bytes())
            job, inputs, length, tally = saved["job"], saved["inputs"], int(saved["bytes"]), Counter(saved["tally"])
        except (OSError, ValueError, KeyError, TypeError):
            length = 0
        if not 0 < length <= size:
            if size:
                click.echo(f"{self._path} does not match a checkpoint, so the job starts from the beginning.", err=True)
            return
        if job != self._job:
            raise InputError(f"{self._path} was begun with another command, format or options; it was left as it is")
        self._saved_inputs, self._saved_bytes, self.tally = inputs, length, tally

    def remaining(self, records: Iterable[Record]) -> Iterable[Record]:
        records = iter(records)
        for record in islice(records, self.tally.total()):
            self._note(record)
        if self._inputs.hexdigest() != self._saved_inputs:
            raise InputError(f"the inputs are not those that {self._path} was begun with; it was left as it is")
        if self.tally:
            click.echo(f"Resuming after {self.tally.total():,} results.", err=True)
        return records

    def add(self, record: Record, outcome: str, text: str) -> None:
        super().add(record, outcome, text)
        self._note(record)
        if time.monotonic() >= self._due:
            self._save()

    def finish(self, closing: str) -> None:
        self._write("")
        self._save()
        super().finish(closing)

    def _write(self, text: str) -> None:
        # An earlier file is kept until there is something to put in its place.
        if not self._has_started:
            self._has_started = True
            if not self._saved_bytes:
                self._checkpoint.unlink(missing_ok=True)
            self._stream.truncate(self._saved_bytes)
            self._stream.seek(self._saved_bytes)
        super()._write(text)

    def _note(self, record: Record) -> None:
        self._inputs.update(json.dumps([record.given_id, record.text]).encode())

    def _save(self) -> None:
        os.fsync(self._stream.fileno())
        state = {
            "job": self._job,
            "inputs": self._inputs.hexdigest(),
            "bytes": self._stream.tell(),
            "tally": self.tally,
        }
        draft = self._checkpoint.with_suffix(".draft")
        draft.write_text(json.dumps(state))
        draft.replace(self._checkpoint)
        self._due = time.monotonic() + _CHECKPOINT_SECONDS


@contextmanager
def opened_output(path: Path | None, job: str, *, resume: bool) -> Iterator[Output]:
    """`job` describes all that decides the results, apart from the inputs."""
    if path is None:
        if sys.stdout is None:
            raise InputError("standard output is closed; name a file with -o")
        yield Output(sys.stdout.buffer)
        return
    try:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o666), "wb") as stream:
            if not path.is_file() or path.is_relative_to("/dev"):
                yield Output(stream)
                return
            output = ResumableOutput(stream, path, job)
            if resume:
                output.resume()
            yield output
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from error
