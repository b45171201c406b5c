"""The web application: it joins the pages, and words their failures."""

import traceback
from collections.abc import Callable

from flask import Flask, Response
from flask.typing import ResponseReturnValue as Reply
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from pathcoder.api import Client
from pathcoder.errors import InputError, PathcoderError
from pathcoder.limits import MAX_TEXT_BYTES
from pathcoder.readers.source import MEGABYTE
from pathcoder.review import arguments, fields
from pathcoder.review.case_page import CasePage
from pathcoder.review.catalogue import CODE_SHAPES, Catalogue
from pathcoder.review.guard import HEADERS
from pathcoder.review.list_page import ListPage
from pathcoder.review.loading import MAX_FILES, MAX_UPLOAD_BYTES, Loader
from pathcoder.review.patient_page import PatientPage
from pathcoder.review.synopses import Synopses
from pathcoder.store import worklist
from pathcoder.store.answer import CASE_FINDINGS, PROCEDURES
from pathcoder.store.store import ConflictError, MissingCaseError, Store
from pathcoder.store.worklist import WorkList


class Review:
    """`tell` gets the messages for the terminal."""

    def __init__(
        self, store: Store, client: Client, catalogue: Catalogue, reviewer: str, tell: Callable[[str], object]
    ) -> None:
        self._tell = tell
        self.loader = Loader(store, client, tell)
        self.app = app = Flask(__name__)
        app.config.update(
            MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES, MAX_FORM_MEMORY_SIZE=8 * MAX_TEXT_BYTES, MAX_FORM_PARTS=MAX_FILES + 10
        )
        app.jinja_env.globals.update(reviewer=reviewer, catalogue=catalogue, fields=fields, worklist=worklist)
        app.jinja_env.globals.update(case_findings=CASE_FINDINGS, procedures=PROCEDURES)
        app.jinja_env.tests["choosable"] = lambda code, axis: bool(CODE_SHAPES[axis].fullmatch(code))
        app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
        app.context_processor(lambda: {"kept": arguments.kept()})
        app.after_request(_with_headers)
        app.register_error_handler(Exception, self._failure)
        work = WorkList(store.database, catalogue.named)
        ListPage(app, store, work, catalogue, self.loader)
        CasePage(app, store, work, catalogue, Synopses(store, client), reviewer)
        PatientPage(app, store, work, reviewer)

    def _failure(self, error: Exception) -> Reply:
        if isinstance(error, RequestEntityTooLarge):
            status = 413
            message = f"the limit is 1 MB of text, or {MAX_FILES:,} files of {MAX_UPLOAD_BYTES // MEGABYTE} MB in all"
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
