from pathcoder.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ClassifyRequest(_message.Message):
    __slots__ = ("descriptions",)
    DESCRIPTIONS_FIELD_NUMBER: _ClassVar[int]
    descriptions: _containers.RepeatedCompositeFieldContainer[Description]
    def __init__(self, descriptions: _Optional[_Iterable[_Union[Description, _Mapping]]] = ...) -> None: ...

class Description(_message.Message):
    __slots__ = ("site", "histology", "context")
    SITE_FIELD_NUMBER: _ClassVar[int]
    HISTOLOGY_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    site: str
    histology: str
    context: bytes
    def __init__(self, site: _Optional[str] = ..., histology: _Optional[str] = ..., context: _Optional[bytes] = ...) -> None: ...

class ClassifyResponse(_message.Message):
    __slots__ = ("model_version", "classifications")
    MODEL_VERSION_FIELD_NUMBER: _ClassVar[int]
    CLASSIFICATIONS_FIELD_NUMBER: _ClassVar[int]
    model_version: str
    classifications: _containers.RepeatedCompositeFieldContainer[Classification]
    def __init__(self, model_version: _Optional[str] = ..., classifications: _Optional[_Iterable[_Union[Classification, _Mapping]]] = ...) -> None: ...

class Classification(_message.Message):
    __slots__ = ("sites", "histologies", "confidence", "review_threshold", "impossible", "contradicts_phrases")
    SITES_FIELD_NUMBER: _ClassVar[int]
    HISTOLOGIES_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    REVIEW_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    IMPOSSIBLE_FIELD_NUMBER: _ClassVar[int]
    CONTRADICTS_PHRASES_FIELD_NUMBER: _ClassVar[int]
    sites: _containers.RepeatedCompositeFieldContainer[_common_pb2.Candidate]
    histologies: _containers.RepeatedCompositeFieldContainer[_common_pb2.Candidate]
    confidence: float
    review_threshold: float
    impossible: bool
    contradicts_phrases: bool
    def __init__(self, sites: _Optional[_Iterable[_Union[_common_pb2.Candidate, _Mapping]]] = ..., histologies: _Optional[_Iterable[_Union[_common_pb2.Candidate, _Mapping]]] = ..., confidence: _Optional[float] = ..., review_threshold: _Optional[float] = ..., impossible: _Optional[bool] = ..., contradicts_phrases: _Optional[bool] = ...) -> None: ...
