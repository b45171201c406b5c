"""The Python API. `load` and `connect` give the same methods, and the same answers."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pathcoder.bundle import Bundle
from pathcoder.errors import InputError
from pathcoder.limits import MAX_ID_CHARS, check_text, encodable
from pathcoder.readers import Record
from pathcoder.registry import Codes
from pathcoder.reports.doubts import add_doubts, is_bare_cancellation
from pathcoder.serving.engine import Engine
from pathcoder.serving.local import LocalEngine
from pathcoder.serving.local_models import LocalModels
from pathcoder.serving.status import from_status
from pathcoder.serving.tasks import ASK, CODE, LABEL, Request, Response, Task
from pathcoder.v1.gateway_pb2 import AskQuestionResponse, CodeReportResponse, LabelSynopsisResponse

if TYPE_CHECKING:
    from pathcoder.graph import Device
    from pathcoder.marrow.similar import CaseIndex, Match

Input = str | Record


class Client:
    """Codes reports, answers questions and labels synopses. It may be shared between threads.

    A method for one input raises `InputError` if that input is bad. A `_many` method reads its inputs a few ahead and
    yields one response for each, in order; a bad input's response has `error` set.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def code(
        self,
        report: Input,
        *,
        findings: Sequence[str] = (),
        review_threshold: float | None = None,
        reportable_codes: Sequence[Codes] = (),
    ) -> CodeReportResponse:
        """Find a report's tumours and code them. `findings` names those to fill; by default, all.

        `reportable_codes`, from `registry.read_reportable_codes`, are what a registry collects beyond SEER's list.
        """
        return self._one(CODE, report, reportable_codes, findings=findings, review_threshold=review_threshold)

    def code_many(
        self,
        reports: Iterable[Input],
        *,
        findings: Sequence[str] = (),
        review_threshold: float | None = None,
        reportable_codes: Sequence[Codes] = (),
    ) -> Iterator[CodeReportResponse]:
        return self._many(CODE, reports, reportable_codes, findings=findings, review_threshold=review_threshold)

    def ask(self, question: str, report: Input) -> AskQuestionResponse:
        """Answer a question about the main tumour with a phrase of the report. `answer` is unset if there is none."""
        return self._one(ASK, report, question=encodable(question))

    def ask_many(self, question: str, reports: Iterable[Input]) -> Iterator[AskQuestionResponse]:
        return self._many(ASK, reports, question=encodable(question))

    def label(
        self, synopsis: Input, *, order_count: int = 0, explain: bool = False, embed: bool = False
    ) -> LabelSynopsisResponse:
        """Label a marrow aspirate synopsis. `explain` adds the words that drove each label."""
        return self._one(LABEL, synopsis, order_count=order_count, explain=explain, embed=embed)

    def label_many(
        self, synopses: Iterable[Input], *, order_count: int = 0, explain: bool = False, embed: bool = False
    ) -> Iterator[LabelSynopsisResponse]:
        return self._many(LABEL, synopses, order_count=order_count, explain=explain, embed=embed)

    def index(self, cases: Iterable[Input]) -> "CaseIndex":
        """Make your own synopses searchable by `similar`. The index holds no text, and leaves out bad inputs."""
        from pathcoder.marrow.similar import CaseIndex

        return CaseIndex(self.label_many(cases, embed=True))

    def similar(self, synopsis: Input, cases: "CaseIndex", count: int = 5) -> "list[Match]":
        """The cases most like a synopsis, best first."""
        return cases.nearest(self.label(synopsis, embed=True), count)

    def close(self) -> None:
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _one(self, task: Task[Request, Response], given: Input, also: Sequence[Codes] = (), **options: Any) -> Response:
        record = _record(given, "")
        if task is CODE and is_bare_cancellation(record):
            return next(self._many(task, [record], also, **options))
        response = self._engine.call(task, _request(task, record, options))
        if response.HasField("error"):
            raise from_status(response.error.code, response.error.message)
        add_doubts(record, response, also)
        return response

    def _many(
        self, task: Task[Request, Response], inputs: Iterable[Input], also: Sequence[Codes] = (), **options: Any
    ) -> Iterator[Response]:
        if isinstance(inputs, str):
            raise TypeError("expected several texts, not one string")
        with closing(self._engine.open(task)) as stream:
            # Each input under way, with its refusal, or None if it was sent.
            pending: deque[tuple[Record, Response | None]] = deque()

            def oldest() -> Response:
                record, refusal = pending.popleft()
                response = refusal or stream.receive()
                add_doubts(record, response, also)
                return response

            for number, given in enumerate(inputs, 1):
                record = _record(given, str(number))
                try:
                    stream.send(_request(task, record, options))
                    pending.append((record, None))
                except InputError as error:
                    pending.append((record, task.failure(encodable(record.id[:MAX_ID_CHARS]), error)))
                if len(pending) >= stream.window:
                    yield oldest()
            while pending:
                yield oldest()


def load(models: Path | str | None = None, *, device: "Device" = "cpu", workers: int | None = None) -> Client:
    """Run on this machine, on the bundle in the folder `models` or the built-in one, and by default on all cores.

    Once there is work for several cores, helper processes start by themselves. `workers=1` starts none.
    """
    return Client(LocalEngine(LocalModels.on(device, Bundle(models)), workers))


def connect(
    address: str,
    *,
    token: str | None = None,
    tls: bool = False,
    tls_ca: Path | str | None = None,
    tls_cert: Path | str | None = None,
    tls_key: Path | str | None = None,
    timeout_seconds: float = 60,
    retry_seconds: float = 60,
) -> Client:
    """Use the gateway at `address` (HOST:PORT).

    `tls` alone trusts the public authorities; the other TLS options imply it. `timeout_seconds` bounds a call for one
    input. A gateway that is unavailable or overloaded is tried again for `retry_seconds`.
    """
    # Local use does not pay for importing gRPC.
    from pathcoder.serving.channels import Dialer, read_pem
    from pathcoder.serving.remote import RemoteEngine

    dialer = Dialer(bool(tls or tls_ca or tls_cert), read_pem(tls_ca), read_pem(tls_cert), read_pem(tls_key), token)
    return Client(RemoteEngine(address, dialer, timeout_seconds, retry_seconds))


def _record(given: Input, id: str) -> Record:
    if isinstance(given, Record):
        return given
    if isinstance(given, str):
        return Record(id, given)
    return Record(id, error=f"expected a text or a Record, not {type(given).__name__}")


def _request(task: Task[Request, Response], record: Record, options: dict[str, Any]) -> Request:
    if record.error:
        raise InputError(encodable(record.error))
    if len(record.id) > MAX_ID_CHARS:
        raise InputError(f"the id is over the limit of {MAX_ID_CHARS:,} characters")
    text = encodable(record.text)
    check_text(text)
    return task.request_type(id=encodable(record.id), text=text, **options)
