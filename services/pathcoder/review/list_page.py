"""The work list, with what adds cases to it and what exports them."""

import hashlib
from concurrent.futures import Future, wait
from copy import copy
from itertools import chain

from flask import Flask, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue as Reply

from pathcoder.errors import InputError
from pathcoder.readers import Record
from pathcoder.readers.source import Options
from pathcoder.review import arguments
from pathcoder.review.catalogue import Catalogue
from pathcoder.review.export import EXPORT_FORMATS, export, export_patients
from pathcoder.review.loading import Loader
from pathcoder.review.uploads import contents
from pathcoder.store.store import Store
from pathcoder.store.worklist import PAGE_ROWS, WorkList

_SUFFIXES = {"table": "txt", "fhir": "json", "naaccr": "xml", "training": "training.jsonl"}
# A small upload is done by then, and its cases are in the list that follows.
_UPLOAD_WAIT_SECONDS = 2


class ListPage:
    def __init__(self, app: Flask, store: Store, work: WorkList, catalogue: Catalogue, loader: Loader) -> None:
        self._store, self._work, self._catalogue, self._loader = store, work, catalogue, loader
        app.get("/")(self.work_list)
        app.get("/export")(self.download)
        for action in (self.paste, self.upload):
            app.post(f"/{action.__name__}")(action)
        for step in (self.settle, self.dismiss):
            app.post(f"/loads/<int:number>/{step.__name__}")(step)

    def work_list(self) -> Reply:
        chosen = arguments.chosen_filter()
        # Copied first: a load that is shown as finished must have all its cases in the list.
        loads = [copy(each) for each in self._loader.loads if each.kind == chosen.kind]
        count = self._work.count(chosen)
        last_page = max(count - 1, 0) // PAGE_ROWS + 1
        page = min(arguments.page(), last_page)
        reviewed, cleared = self._work.reviewed(chosen.kind)
        return render_template(
            "list.html",
            kind=chosen.kind,
            chosen=chosen,
            rows=self._work.rows(chosen, (page - 1) * PAGE_ROWS),
            count=count,
            page=page,
            last_page=last_page,
            totals=self._work.totals(chosen.kind, chosen.finding),
            reviewed=reviewed,
            cleared=cleared,
            label_counts=self._catalogue.with_labels(self._work.label_counts()) if chosen.kind == "synopsis" else {},
            loads=loads,
            questions=self._loader.questions.copy(),
            formats=EXPORT_FORMATS[chosen.kind],
        )

    def paste(self) -> Reply:
        kind, text = arguments.kind(), request.form["text"].replace("\r\n", "\n")
        # A stand-in id is also the place, which tells the writers that it is no accession number.
        place = f"pasted-{hashlib.sha256(text.encode()).hexdigest()[:6]}"
        number = self._loader.add_one(kind, Record(request.form.get("id", "").strip() or place, text, place=place))
        return {"next": url_for("case", number=number, kind=kind)}

    def upload(self) -> Reply:
        if not (files := [each for each in request.files.getlist("files") if each.filename]):
            raise InputError("choose a file to load")
        text, id, order = (request.form.get(name, "").strip() for name in ("text_column", "id_column", "date_order"))
        columns = tuple(each.strip() for each in text.split(",") if each.strip())
        options = Options(None, columns, id or None, order or None)
        return _to_list(self._loader.start_upload(arguments.kind(), contents(files), options))

    def settle(self, number: int) -> Reply:
        return _to_list(self._loader.answer(number, request.form.get("choice", "")))

    def dismiss(self, number: int) -> Reply:
        self._loader.dismiss(number)
        return {"next": url_for("work_list", **arguments.kept())}

    def download(self) -> Reply:
        kind, format = arguments.kind(), request.args.get("format", "")
        if request.args.get("patients"):
            name, content = "patients", export_patients(self._store, format)
        else:
            name, content = (
                f"reviewed-{'reports' if kind == 'report' else 'synopses'}",
                export(self._store, kind, format),
            )
        # Without the mark, Excel takes a CSV file for its local encoding.
        marked = chain(["\ufeff"], content) if format == "csv" else content
        disposition = f"attachment; filename={name}.{_SUFFIXES.get(format, format)}"
        return Response(marked, mimetype="text/plain", headers={"Content-Disposition": disposition})


def _to_list(started: list[Future[None]]) -> Reply:
    wait(started, _UPLOAD_WAIT_SECONDS)
    return {"next": url_for("work_list", kind=arguments.kind())}
