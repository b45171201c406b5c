"""The web application: its pages, and the requests that they send."""

import hashlib
import re
import traceback
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import asdict, replace
from typing import Any

from flask import Flask, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue as Reply
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from pathcoder.api import Client
from pathcoder.errors import InputError, PathcoderError
from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.readers import Record
from pathcoder.readers.source import MEGABYTE, Options
from pathcoder.review import highlights
from pathcoder.review.catalogue import CODE_SHAPES, Catalogue
from pathcoder.review.draft import FINDING_FIELDS, faults, read_draft
from pathcoder.review.export import EXPORT_FORMATS, export
from pathcoder.review.guard import HEADERS
from pathcoder.review.loading import Loader
from pathcoder.review.synopses import Synopses
from pathcoder.review.uploads import read_uploads
from pathcoder.store import worklist
from pathcoder.store.answer import AXES, KINDS, Answer, Kind
from pathcoder.store.store import Case, ConflictError, MissingCaseError, Store
from pathcoder.store.worklist import Filter, WorkList

MAX_UPLOAD_BYTES = 256 * MEGABYTE
_MAX_FILES = 1000
_SUFFIXES = {"table": "txt", "fhir": "json", "naaccr": "xml", "training": "training.jsonl"}
# A small upload is done by then, and its cases are in the list that follows.
_UPLOAD_WAIT_SECONDS = 2


class Review:
    """`tell` gets the messages for the terminal."""

    def __init__(
        self, store: Store, client: Client, catalogue: Catalogue, reviewer: str, tell: Callable[[str], object]
    ) -> None:
        self._store, self._catalogue, self._reviewer, self._tell = store, catalogue, reviewer, tell
        self._work, self._synopses = WorkList(store.database), Synopses(store, client)
        self.loader = Loader(store, client, tell)
        self.app = app = Flask(__name__)
        app.config.update(
            MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES, MAX_FORM_MEMORY_SIZE=8 * MAX_TEXT_BYTES, MAX_FORM_PARTS=_MAX_FILES + 10
        )
        app.jinja_env.globals.update(
            reviewer=reviewer, catalogue=catalogue, finding_fields=FINDING_FIELDS, worklist=worklist, asdict=asdict
        )
        app.jinja_env.tests["choosable"] = lambda code, axis: bool(CODE_SHAPES[axis].fullmatch(code))
        app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
        app.context_processor(lambda: {"kept": _kept_arguments()})
        app.after_request(_with_headers)
        app.register_error_handler(Exception, self._failure)
        case = "/cases/<int(max=999999999999):number>"
        pages: dict[str, Callable[..., Reply]] = {
            "/": self.work_list,
            "/codes": self.codes,
            "/export": self.download,
            case: self.case,
        }
        for rule, view in pages.items():
            app.get(rule)(view)
        for action in (self.paste, self.upload, self.dismiss):
            app.post(f"/{action.__name__}")(action)
        for step in (self.preview, self.aids, self.decide, self.skip, self.undo, self.delete):
            app.post(f"{case}/{step.__name__}")(step)

    def work_list(self) -> Reply:
        chosen = _filter()
        # Copied first: a job that is shown as finished must have all its cases in the list.
        jobs = [replace(each) for each in self.loader.jobs if each.kind == chosen.kind]
        count = self._work.count(chosen)
        last_page = max(count - 1, 0) // worklist.PAGE_ROWS + 1
        page = min(max(request.args.get("page", 1, int), 1), last_page)
        return render_template(
            "list.html",
            kind=chosen.kind,
            chosen=chosen,
            rows=self._work.rows(chosen, (page - 1) * worklist.PAGE_ROWS),
            count=count,
            page=page,
            last_page=last_page,
            totals=self._work.totals(chosen.kind),
            label_counts=self._label_counts() if chosen.kind == "synopsis" else {},
            jobs=jobs,
            formats=EXPORT_FORMATS[chosen.kind],
        )

    def paste(self) -> Reply:
        text = request.form["text"].replace("\r\n", "\n")
        # A stand-in id is also the place, which tells the writers that it is no accession number.
        place = f"pasted-{hashlib.sha256(text.encode()).hexdigest()[:6]}"
        number = self.loader.add_one(_kind(), Record(request.form.get("id", "").strip() or place, text, place=place))
        return {"next": url_for("case", number=number, kind=_kind())}

    def upload(self) -> Reply:
        if not (files := [each for each in request.files.getlist("files") if each.filename]):
            raise InputError("choose a file to load")
        encoding, text, id = (request.form.get(name, "").strip() for name in ("encoding", "text_column", "id_column"))
        options = Options(encoding or None, [each.strip() for each in text.split(",") if each.strip()], id or None)
        title = str(files[0].filename) if len(files) == 1 else f"{len(files)} files"
        wait([self.loader.start(_kind(), title, read_uploads(files, options))], _UPLOAD_WAIT_SECONDS)
        return {"next": url_for("work_list", kind=_kind())}

    def dismiss(self) -> Reply:
        self.loader.dismiss_finished()
        return redirect(url_for("work_list", **_kept_arguments()), 303)

    def download(self) -> Reply:
        kind, format = _kind(), request.args.get("format", "")
        content = export(self._store, kind, format)
        name = f"reviewed-{'reports' if kind == 'report' else 'synopses'}.{_SUFFIXES.get(format, format)}"
        return Response(content, mimetype="text/plain", headers={"Content-Disposition": f"attachment; filename={name}"})

    def codes(self) -> Reply:
        axis, query, partner = (request.args.get(name, "")[:100] for name in ("axis", "query", "partner"))
        if axis not in AXES:
            abort(400)
        return render_template("matches.html", matches=self._catalogue.search(axis, query, partner))

    def case(self, number: int) -> Reply:
        case = self._store.case(number)
        return self._render("case.html", case, case.answer, totals=self._work.totals(case.kind))

    def preview(self, number: int) -> Reply:
        """The parts of the page that show a draft. Nothing is saved."""
        case, answer = self._draft(number)
        parts = ("text", "panel") if case.kind == "report" else ("panel",)
        return {part: self._render(f"{part}.html", case, answer) for part in parts}

    def aids(self, number: int) -> Reply:
        """The slow parts of a synopsis's page."""
        case = self._store.case(number)
        if case.kind != "synopsis":
            abort(404)
        labels = self._synopses.explained(case.record.text)
        return {
            "text": render_template(
                "text.html", pieces=highlights.pieces(case.record.text, highlights.of_labels(labels))
            ),
            "aids": render_template("aids.html", case=case, labels=labels, similar=self._synopses.similar(case)),
        }

    def decide(self, number: int) -> Reply:
        case, answer = self._draft(number)
        if problems := list(faults(answer, case)):
            raise InputError("; ".join(problems))
        if not _body().get("insist"):
            if any(self._catalogue.is_impossible(each.site, each.histology) for each in answer.tumors):
                return {"query": "SEER lists this site and histology as an impossible pair. Accept again to keep it."}
            if case.kind == "synopsis" and not answer.labels and Answer.suggested(case.said).labels:
                return {"query": "No label means that the text is not about a marrow. Accept again if that is so."}
        following = self._following(number)
        return {"revision": self._store.decide(number, _revision(), self._reviewer, answer), "next": following()}

    def skip(self, number: int) -> Reply:
        return {"next": self._following(number)()}

    def undo(self, number: int) -> Reply:
        self._store.undo(number, _revision(), self._reviewer)
        return {"next": url_for("case", number=number, **_kept_arguments())}

    def delete(self, number: int) -> Reply:
        following = self._following(number)
        self._store.delete(number, _revision())
        return {"next": following()}

    def _draft(self, number: int) -> tuple[Case, Answer]:
        case = self._store.case(number)
        return case, read_draft(_body().get("answer"), case, self._catalogue)

    def _following(self, number: int) -> Callable[[], str]:
        """Gives the address of the list's first case that this tab has not passed, or else of the list.

        A bad request is refused now, before anything is saved. The order is taken later, as a decision changes it.
        """
        chosen, passed = _filter(), _body().get("passed", [])
        if not (isinstance(passed, list) and all(type(each) is int for each in passed)):
            abort(400)

        def address() -> str:
            for row in self._work.rows(chosen, limit=1, passed=[*passed, number]):
                return url_for("case", number=row.number, **_kept_arguments())
            return url_for("work_list", **_kept_arguments())

        return address

    def _render(self, template: str, case: Case, answer: Answer, **more: Any) -> str:
        return render_template(
            template,
            kind=case.kind,
            case=case,
            answer=answer,
            shown=read_draft(asdict(answer), case, self._catalogue),
            pieces=highlights.pieces(case.record.text, highlights.of_tumors(answer)),
            label_counts=self._label_counts() if case.kind == "synopsis" else {},
            **more,
        )

    def _label_counts(self) -> dict[str, int]:
        return dict(sorted((dict.fromkeys(self._catalogue.labels, 0) | self._work.label_counts()).items()))

    def _failure(self, error: Exception) -> Reply:
        if isinstance(error, RequestEntityTooLarge):
            status = 413
            message = f"the limit is 1 MB of text, or {_MAX_FILES:,} files of {MAX_UPLOAD_BYTES // MEGABYTE} MB in all"
        elif isinstance(error, HTTPException):
            status, message = error.code or 400, error.name
        elif isinstance(error, PathcoderError):
            statuses: dict[type, int] = {ConflictError: 409, MissingCaseError: 404, InputError: 400}
            status = statuses.get(type(error), 503)
            message = str(error)
        else:
            # Its own message may quote a report.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            status, message = 500, f"an internal error ({type(error).__name__})"
            self._tell(f"{type(error).__name__} at {frame.filename}:{frame.lineno}")
        return Response(f"{message[:1].upper()}{message[1:]}.", status, mimetype="text/plain")


def _with_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response


def _kind() -> Kind:
    if (kind := request.args.get("kind", "report")) not in KINDS:
        abort(400)
    return kind


def _kept_arguments() -> dict[str, Any]:
    """The filter goes along from the list to each case, and back."""
    return {name: value for name in asdict(Filter()) if (value := request.args.get(name, "").strip())}


def _filter() -> Filter:
    given = _kept_arguments() | {"kind": _kind()}
    if given["kind"] == "report" and "term" in given:
        # C341 is C34.1, and 81403 is 8140/3.
        given["term"] = re.sub(r"^(C\d\d)(?=\d)", r"\1.", re.sub(r"^(\d{4})(?=\d)", r"\1/", given["term"].upper()))
    chosen = Filter(**given)
    if chosen.state not in worklist.STATES or chosen.confidence not in worklist.CONFIDENCES:
        abort(400)
    return chosen


def _body() -> dict[str, Any]:
    if not isinstance(body := request.get_json(), dict):
        abort(400)
    return body


def _revision() -> int:
    if type(revision := _body().get("revision")) is not int:
        abort(400)
    return revision
