"""The work that `benchmarks.interfaces` times through the library, the services and the commands."""

import tempfile
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.timing import Work, drain, run_command
from benchmarks.wrappers import DOCUMENTS, WRAPPERS
from pathcoder import Client, Record, connect
from pathcoder.store.answer import Kind
from pathcoder.writers import FORMATS, REGISTRY_FORMATS
from scripts.processes import Service

_QUESTION = "What is the grade of the tumor?"
_JSONL = "lines.jsonl"


@dataclass(frozen=True)
class Job:
    name: str
    kind: Kind
    # Does what is not to be timed, and returns the rest.
    prepare: Callable[[list[Record]], Work]
    # The size of its large input, as a share of the usual.
    scale: float = 1
    # Whether its large input is too slow to repeat.
    once: bool = False


Jobs = Generator[Job, None, None]


@dataclass(frozen=True)
class Bench:
    local: Client
    scratch: Path

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def saved(self, records: list[Record], format: str = _JSONL) -> Path:
        """A file of WRAPPERS, or a folder of DOCUMENTS."""
        folder = self.new_folder()
        if format in WRAPPERS:
            (folder / format).write_bytes(WRAPPERS[format]([(each.id, each.text) for each in records]))
            return folder / format
        for record in records:
            (folder / f"{record.id}{format}").write_bytes(DOCUMENTS[format](record.text))
        return folder


def _direct(name: str, kind: Kind, work: Callable[[list[Record]], object], scale: float = 1) -> Job:
    return Job(name, kind, lambda records: partial(work, records), scale)


def baselines(bench: Bench) -> Jobs:
    yield _direct("library: code_many", "report", lambda some: drain(bench.local.code_many(some)))
    yield _direct("library: label_many", "synopsis", lambda some: drain(bench.local.label_many(some)))


def library(bench: Bench) -> Jobs:
    client = bench.local

    def search(records: list[Record]) -> Work:
        index = client.index(records)
        return lambda: [client.similar(each, index) for each in records]

    yield from _other_calls("library", client)
    yield _direct("similar cases: index", "synopsis", client.index)
    yield Job("similar cases: search, among as many", "synopsis", search, 0.5)


def gateway(bench: Bench) -> Jobs:
    with Service("", "--no-cache") as services, connect(services.ready().address) as client:
        yield _direct("gateway: stream of reports", "report", lambda some: drain(client.code_many(some)))
        yield _direct("gateway: stream of synopses", "synopsis", lambda some: drain(client.label_many(some)))
        yield from _other_calls("gateway", client)
        yield _command(bench, "code --server", "report", "code", "--server", services.address)


def _other_calls(place: str, client: Client) -> Jobs:
    yield _direct(f"{place}: reports one by one", "report", lambda some: drain(map(client.code, some)), 0.5)
    yield _direct(f"{place}: synopses one by one", "synopsis", lambda some: drain(map(client.label, some)), 0.5)
    yield _direct(f"{place}: ask", "report", lambda some: drain(client.ask_many(_QUESTION, some)))
    yield _direct(f"{place}: knockout", "synopsis", lambda some: drain(client.label_many(some, explain=True)), 0.05)


def inputs(bench: Bench) -> Jobs:
    for format in (*WRAPPERS, *DOCUMENTS):
        yield _command(bench, f"code from {format}", "report", "code", "--format", "jsonl", format=format)


def outputs(bench: Bench) -> Jobs:
    for format in (*FORMATS, *REGISTRY_FORMATS):
        yield _command(bench, f"code to {format}", "report", "code", "--format", format)
    yield _command(bench, "ask", "report", "ask", _QUESTION)
    yield _command(bench, "aspirate", "synopsis", "aspirate")


def ray(bench: Bench) -> Jobs:
    def prepare(records: list[Record]) -> Work:
        return partial(run_command, "archive", bench.saved(records), "--output", bench.new_folder())

    # It hands out a few hundred reports at a time, so fewer would leave a core idle.
    yield Job("pathcoder archive", "report", prepare, 8, once=True)


def _command(bench: Bench, name: str, kind: Kind, *arguments: str, format: str = _JSONL) -> Job:
    def prepare(records: list[Record]) -> Work:
        return partial(run_command, *arguments, bench.saved(records, format), "-o", bench.new_folder() / "results")

    return Job(f"pathcoder {name}", kind, prepare)
