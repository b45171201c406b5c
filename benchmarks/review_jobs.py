"""The review page's work, by the requests that a browser sends to the real command. Drawing is left out."""

import json
from functools import partial
from urllib.request import Request

import click
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from benchmarks.jobs import Bench, Job, Jobs
from benchmarks.timing import Work
from pathcoder import Record
from pathcoder.review.draft import opening_draft
from pathcoder.store.answer import KINDS, Kind
from pathcoder.store.database import Database
from pathcoder.store.store import Case, Store
from scripts.processes import ReviewPage, fetch, wait_until


def review(bench: Bench) -> Jobs:
    store = Store(Database(bench.new_folder() / "review.db", create=True))
    with ReviewPage(store.database.path) as page:
        for kind in KINDS:
            tab = _Tab(bench, page, store, kind)
            yield Job(f"review page: load a {kind} file", kind, tab.loading)
            # Opening a synopsis runs the knockout.
            yield Job(f"review page: open a {kind}", kind, tab.opening, 0.2 if kind == "report" else 0.04)
            yield Job(f"review page: decide a {kind}", kind, tab.deciding, 0.2)


class _Tab:
    def __init__(self, bench: Bench, page: ReviewPage, store: Store, kind: Kind) -> None:
        self._bench, self._page, self._store, self._kind, self._address = bench, page, store, kind, page.address
        self._uploads = 0

    def loading(self, records: list[Record]) -> Work:
        self._uploads += 1
        # The page passes over a case that it has, and keeps the explanation of a text that it has opened.
        new = [Record(each.id, each.text + " " * self._uploads + ".") for each in records]
        name = f"{self._kind}-{self._uploads}.jsonl"
        with self._bench.saved(new).open("rb") as file:
            boundary, body = encode_multipart({"files": FileStorage(file, name)})

        def load() -> None:
            self._post("upload", body, f'multipart/form-data; boundary="{boundary}"')
            wait_until(lambda: f"{name}: " in self._page.output(), 600)
            if f"{name}: {len(new):,} added." not in self._page.output():
                raise click.ClickException(f"the review page did not load every {self._kind}")

        return load

    def opening(self, records: list[Record]) -> Work:
        return partial(list, map(self._open, self._loaded(records)))

    def deciding(self, records: list[Record]) -> Work:
        return partial(list, map(self._decide, self._loaded(records)))

    def _loaded(self, records: list[Record]) -> list[Case]:
        self.loading(records)()
        return list(self._store.cases(self._kind, decided=False))[-len(records) :]

    def _open(self, case: Case) -> None:
        fetch(f"{self._address}cases/{case.number}")
        if self._kind == "synopsis":
            self._post(f"cases/{case.number}/aids", b"{}")

    def _decide(self, case: Case) -> None:
        body = {"answer": opening_draft(case), "revision": case.revision}
        send = partial(self._post, f"cases/{case.number}/decide")
        if asked := json.loads(send(json.dumps(body).encode())).get("queries"):
            send(json.dumps(body | {"shown": asked}).encode())

    def _post(self, path: str, body: bytes, media_type: str = "application/json") -> str:
        return fetch(Request(f"{self._address}{path}?kind={self._kind}", body, {"Content-Type": media_type}))
