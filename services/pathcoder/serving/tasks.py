"""What can be asked, and which models answer it. The library, the client and the services all read these tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pathcoder.bundle import Bundle
from pathcoder.errors import BundleError, PathcoderError
from pathcoder.serving.status import as_message, safe
from pathcoder.v1 import gateway_pb2 as pb

if TYPE_CHECKING:
    from pathcoder.graph import Device

Request = TypeVar("Request", bound=pb.CodeReportRequest | pb.AskQuestionRequest | pb.LabelSynopsisRequest)
Response = TypeVar("Response", bound=pb.CodeReportResponse | pb.AskQuestionResponse | pb.LabelSynopsisResponse)
Flow = Callable[[Sequence[Request]], list[Response]]

GATEWAY_SERVICE = pb.DESCRIPTOR.services_by_name["Gateway"].full_name


@dataclass(frozen=True)
class ModelKind:
    """A model, and the service that stands for it. Classes are named, not imported, so that a client starts fast."""

    name: str
    # The bundle's folder that holds it.
    part: str
    model_class: str
    # The model's one method. Its service's call takes and gives the same messages.
    method: str
    # The repeated fields of that request and that response, which have one entry for each item of work.
    inputs: str
    outputs: str
    # An item to warm it up with.
    sample: object = field(compare=False)

    def load(self, bundle: Bundle, device: "Device", observe_batch: Callable[[int], None] | None = None) -> Any:
        if not bundle.has(self.part):
            raise BundleError(f"the bundle {bundle.folder} has no {self.part} models")
        from pathcoder.serving.batching import prepare

        return resolve_name(self.model_class)(bundle, device, prepare(device, observe_batch))


EXTRACTOR = ModelKind(
    name="extractor",
    part="reports",
    model_class="pathcoder.reports.extractor:ExtractorModel",
    method="extract",
    inputs="inquiries",
    outputs="extractions",
    sample={"text": "Colon, biopsy: adenocarcinoma, grade 2.", "questions": ["What is the grade?"]},
)
CODER = ModelKind(
    name="coder",
    part="reports",
    model_class="pathcoder.reports.coder:CoderModel",
    method="classify",
    inputs="descriptions",
    outputs="classifications",
    sample={"site": "colon", "histology": "adenocarcinoma"},
)
ASPIRATE = ModelKind(
    name="aspirate",
    part="marrow",
    model_class="pathcoder.marrow.model:AspirateModel",
    method="Score",
    inputs="texts",
    outputs="scores",
    sample="Cellularity: normal. Blasts: 1%.",
)
MODELS = {kind.name: kind for kind in (EXTRACTOR, CODER, ASPIRATE)}


@dataclass(frozen=True)
class Task(Generic[Request, Response]):
    """One of the gateway's jobs, with its unary and its streaming call."""

    unary: str
    stream: str
    request_type: type[Request]
    response_type: type[Response]
    models: tuple[ModelKind, ...]
    flow_class: str
    flow_method: str

    def flow(self, models: Sequence[Any]) -> Flow[Request, Response]:
        """The flow over `models`, which are local models or stubs of their services."""
        flow: Flow[Request, Response] = getattr(resolve_name(self.flow_class)(*models), self.flow_method)
        return flow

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


_REPORTS = "pathcoder.reports.flow:ReportCoder"
CODE = Task(
    "CodeReport", "CodeReports", pb.CodeReportRequest, pb.CodeReportResponse, (EXTRACTOR, CODER), _REPORTS, "code"
)
ASK = Task(
    "AskQuestion", "AskQuestions", pb.AskQuestionRequest, pb.AskQuestionResponse, (EXTRACTOR, CODER), _REPORTS, "ask"
)
LABEL = Task(
    "LabelSynopsis",
    "LabelSynopses",
    pb.LabelSynopsisRequest,
    pb.LabelSynopsisResponse,
    (ASPIRATE,),
    "pathcoder.marrow.flow:SynopsisLabeler",
    "label",
)
TASKS: tuple[Task[Any, Any], ...] = (CODE, ASK, LABEL)
