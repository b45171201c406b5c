"""The three models, and their services. Each is imported as it loads, so that a client starts fast."""

from collections.abc import Callable, MutableSequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from google.protobuf.descriptor import FileDescriptor

from pathcoder.bundle import Bundle
from pathcoder.v1 import aspirate_pb2, coder_pb2, extractor_pb2
from pathcoder.v1.aspirate_pb2 import ScoreRequest, ScoreResponse
from pathcoder.v1.coder_pb2 import ClassifyRequest, ClassifyResponse, Description
from pathcoder.v1.extractor_pb2 import ExtractRequest, ExtractResponse, Inquiry

if TYPE_CHECKING:
    from pathcoder.graph import LoadEncoder

ModelRequest = TypeVar("ModelRequest", bound=ExtractRequest | ClassifyRequest | ScoreRequest)
ModelResponse = TypeVar("ModelResponse", bound=ExtractResponse | ClassifyResponse | ScoreResponse)
Result = TypeVar("Result")


@dataclass(frozen=True)
class LoadedModel(Generic[ModelRequest, ModelResponse]):
    compute: Callable[[ModelRequest], ModelResponse]
    # Where ONNX Runtime runs it.
    provider: str


@dataclass(frozen=True, eq=False)
class ModelKind(Generic[ModelRequest, ModelResponse]):
    name: str
    # The bundle's folder that holds it.
    part: str
    # It defines one service, with one call that takes and gives the same messages as the model.
    proto: FileDescriptor
    request_type: type[ModelRequest]
    response_type: type[ModelResponse]
    # The repeated fields that have one entry for each item of work.
    inputs: Callable[[ModelRequest], MutableSequence[Any]]
    outputs: Callable[[ModelResponse], MutableSequence[Any]]
    warm_up: ModelRequest
    build: Callable[[Bundle, "LoadEncoder"], LoadedModel[ModelRequest, ModelResponse]]
    # The fewest items that a service's worker takes at a time: about as much work as a few reports at most.
    turn_size: int = 1
    # Whether most of its flow's time is spent in it.
    is_heavy: bool = True

    @property
    def service(self) -> str:
        (service,) = self.proto.services_by_name.values()
        return str(service.full_name)

    @property
    def method(self) -> str:
        (service,) = self.proto.services_by_name.values()
        return str(service.methods[0].name)


def _extractor(bundle: Bundle, load_encoder: "LoadEncoder") -> LoadedModel[ExtractRequest, ExtractResponse]:
    from pathcoder.reports.extractor import ExtractorModel

    model = ExtractorModel(bundle, load_encoder)
    return LoadedModel(model.extract, model.provider)


def _coder(bundle: Bundle, load_encoder: "LoadEncoder") -> LoadedModel[ClassifyRequest, ClassifyResponse]:
    from pathcoder.reports.coder import CoderModel

    model = CoderModel(bundle, load_encoder)
    return LoadedModel(model.classify, model.provider)


def _aspirate(bundle: Bundle, load_encoder: "LoadEncoder") -> LoadedModel[ScoreRequest, ScoreResponse]:
    from pathcoder.marrow.model import AspirateModel

    model = AspirateModel(bundle, load_encoder)
    return LoadedModel(model.Score, model.provider)


EXTRACTOR: ModelKind[ExtractRequest, ExtractResponse] = ModelKind(
    name="extractor",
    part="reports",
    proto=extractor_pb2.DESCRIPTOR,
    request_type=ExtractRequest,
    response_type=ExtractResponse,
    inputs=lambda request: request.inquiries,
    outputs=lambda response: response.extractions,
    warm_up=ExtractRequest(inquiries=[Inquiry(text="Colon, biopsy: adenocarcinoma, grade 2.")]),
    build=_extractor,
)
CODER: ModelKind[ClassifyRequest, ClassifyResponse] = ModelKind(
    name="coder",
    part="reports",
    proto=coder_pb2.DESCRIPTOR,
    request_type=ClassifyRequest,
    response_type=ClassifyResponse,
    inputs=lambda request: request.descriptions,
    outputs=lambda response: response.classifications,
    warm_up=ClassifyRequest(descriptions=[Description(site="colon", histology="adenocarcinoma")]),
    build=_coder,
    turn_size=32,
    is_heavy=False,
)
ASPIRATE: ModelKind[ScoreRequest, ScoreResponse] = ModelKind(
    name="aspirate",
    part="marrow",
    proto=aspirate_pb2.DESCRIPTOR,
    request_type=ScoreRequest,
    response_type=ScoreResponse,
    inputs=lambda request: request.texts,
    outputs=lambda response: response.scores,
    warm_up=ScoreRequest(texts=["Cellularity: normal. Blasts: 1%."]),
    build=_aspirate,
)
MODELS: dict[str, ModelKind[Any, Any]] = {EXTRACTOR.name: EXTRACTOR, CODER.name: CODER, ASPIRATE.name: ASPIRATE}


class Models(Protocol):
    """Runs any of the models, in this process or on its service. A subclass can stand for each of them in a flow."""

    def run(self, kind: ModelKind[ModelRequest, ModelResponse], request: ModelRequest) -> ModelResponse: ...

    def compute(self, job: Callable[[], Result]) -> Result:
        """A flow's own heavy work, which may be pickled."""
        return job()

    def extract(self, request: ExtractRequest) -> ExtractResponse:
        return self.run(EXTRACTOR, request)

    def classify(self, request: ClassifyRequest) -> ClassifyResponse:
        return self.run(CODER, request)

    def Score(self, request: ScoreRequest) -> ScoreResponse:
        return self.run(ASPIRATE, request)
