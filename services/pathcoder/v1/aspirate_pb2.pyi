from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ScoreRequest(_message.Message):
    __slots__ = ("texts", "embed", "point")
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    EMBED_FIELD_NUMBER: _ClassVar[int]
    POINT_FIELD_NUMBER: _ClassVar[int]
    texts: _containers.RepeatedScalarFieldContainer[str]
    embed: bool
    point: bool
    def __init__(self, texts: _Optional[_Iterable[str]] = ..., embed: _Optional[bool] = ..., point: _Optional[bool] = ...) -> None: ...

class ScoreResponse(_message.Message):
    __slots__ = ("model_version", "labels", "scores", "threshold", "reads_counts")
    MODEL_VERSION_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    READS_COUNTS_FIELD_NUMBER: _ClassVar[int]
    model_version: str
    labels: _containers.RepeatedScalarFieldContainer[str]
    scores: _containers.RepeatedCompositeFieldContainer[TextScore]
    threshold: float
    reads_counts: bool
    def __init__(self, model_version: _Optional[str] = ..., labels: _Optional[_Iterable[str]] = ..., scores: _Optional[_Iterable[_Union[TextScore, _Mapping]]] = ..., threshold: _Optional[float] = ..., reads_counts: _Optional[bool] = ...) -> None: ...

class TextScore(_message.Message):
    __slots__ = ("probabilities", "marrow_probability", "embedding", "token_starts", "pointers")
    PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    MARROW_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_FIELD_NUMBER: _ClassVar[int]
    TOKEN_STARTS_FIELD_NUMBER: _ClassVar[int]
    POINTERS_FIELD_NUMBER: _ClassVar[int]
    probabilities: _containers.RepeatedScalarFieldContainer[float]
    marrow_probability: float
    embedding: _containers.RepeatedScalarFieldContainer[float]
    token_starts: _containers.RepeatedScalarFieldContainer[int]
    pointers: _containers.RepeatedCompositeFieldContainer[Pointer]
    def __init__(self, probabilities: _Optional[_Iterable[float]] = ..., marrow_probability: _Optional[float] = ..., embedding: _Optional[_Iterable[float]] = ..., token_starts: _Optional[_Iterable[int]] = ..., pointers: _Optional[_Iterable[_Union[Pointer, _Mapping]]] = ...) -> None: ...

class Pointer(_message.Message):
    __slots__ = ("weights",)
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    weights: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, weights: _Optional[_Iterable[float]] = ...) -> None: ...
