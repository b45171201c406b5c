"""What can be asked, and which models answer it. Each flow is imported as it is used, so that a client starts fast."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pathcoder.errors import PathcoderError
from pathcoder.serving.models import ASPIRATE, CODER, EXTRACTOR, ModelKind, Models
from pathcoder.serving.status import as_message, safe
from pathcoder.v1 import gateway_pb2 as pb

Request = TypeVar("Request", bound=pb.CodeReportRequest | pb.AskQuestionRequest | pb.LabelSynopsisRequest)
Response = TypeVar("Response", bound=pb.CodeReportResponse | pb.AskQuestionResponse | pb.LabelSynopsisResponse)
Flow = Callable[[Sequence[Request]], list[Response]]

GATEWAY_SERVICE = pb.DESCRIPTOR.services_by_name["Gateway"].full_name


@dataclass(frozen=True)
class Task(Generic[Request, Response]):
    """One of the gateway's jobs, with its unary and its streaming call."""

    unary: str
    stream: str
    http_path: str
    request_type: type[Request]
    response_type: type[Response]
    models: tuple[ModelKind[Any, Any], ...]
    # The gateway makes one for each batch, so making it must be cheap.
    flow: Callable[[Models], Flow[Request, Response]]

    def failure(self, id: str, error: PathcoderError) -> Response:
        response = self.response_type(id=id, error=as_message(error))
        if not isinstance(response, pb.AskQuestionResponse):
            # A caller who overlooks the error must not take the empty answer as final.
            response.needs_review = True
        return response

    def run(self, flow: Flow[Request, Response], requests: Sequence[Request]) -> list[Response]:
        """Run a flow so that a request which breaks it costs no other. Faults of the service itself are raised."""
        try:
            return flow(requests)
        except Exception as error:
            fault = safe(error)
            if fault.status not in ("INTERNAL", "INVALID_ARGUMENT"):
                raise
        if len(requests) == 1:
            return [self.failure(requests[0].id, fault)]
        return [response for request in requests for response in self.run(flow, [request])]


def _code(models: Models) -> Flow[pb.CodeReportRequest, pb.CodeReportResponse]:
    from pathcoder.reports.flow import ReportCoder
    from pathcoder.screening.rules import rules

    # What a service loads before it starts is spared by the garbage collector.
    rules()
    return ReportCoder(models, models, models.compute).code


def _ask(models: Models) -> Flow[pb.AskQuestionRequest, pb.AskQuestionResponse]:
    from pathcoder.reports.flow import ReportCoder

    return ReportCoder(models, models).ask


def _label(models: Models) -> Flow[pb.LabelSynopsisRequest, pb.LabelSynopsisResponse]:
    from pathcoder.marrow.flow import SynopsisLabeler

    return SynopsisLabeler(models).label


CODE = Task(
    "CodeReport", "CodeReports", "/v1/reports", pb.CodeReportRequest, pb.CodeReportResponse, (EXTRACTOR, CODER), _code
)
ASK = Task(
    "AskQuestion",
    "AskQuestions",
    "/v1/questions",
    pb.AskQuestionRequest,
    pb.AskQuestionResponse,
    (EXTRACTOR, CODER),
    _ask,
)
LABEL = Task(
    "LabelSynopsis",
    "LabelSynopses",
    "/v1/synopses",
    pb.LabelSynopsisRequest,
    pb.LabelSynopsisResponse,
    (ASPIRATE,),
    _label,
)
TASKS: tuple[Task[Any, Any], ...] = (CODE, ASK, LABEL)
