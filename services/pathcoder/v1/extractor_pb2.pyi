from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ExtractRequest(_message.Message):
    __slots__ = ("inquiries",)
    INQUIRIES_FIELD_NUMBER: _ClassVar[int]
    inquiries: _containers.RepeatedCompositeFieldContainer[Inquiry]
    def __init__(self, inquiries: _Optional[_Iterable[_Union[Inquiry, _Mapping]]] = ...) -> None: ...

class Inquiry(_message.Message):
    __slots__ = ("text", "questions", "findings")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    text: str
    questions: _containers.RepeatedScalarFieldContainer[str]
    findings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, text: _Optional[str] = ..., questions: _Optional[_Iterable[str]] = ..., findings: _Optional[_Iterable[str]] = ...) -> None: ...

class ExtractResponse(_message.Message):
    __slots__ = ("model_version", "extractions")
    MODEL_VERSION_FIELD_NUMBER: _ClassVar[int]
    EXTRACTIONS_FIELD_NUMBER: _ClassVar[int]
    model_version: str
    extractions: _containers.RepeatedCompositeFieldContainer[Extraction]
    def __init__(self, model_version: _Optional[str] = ..., extractions: _Optional[_Iterable[_Union[Extraction, _Mapping]]] = ...) -> None: ...

class Extraction(_message.Message):
    __slots__ = ("verdict", "tumors", "unread_diagnoses", "procedure")
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    TUMORS_FIELD_NUMBER: _ClassVar[int]
    UNREAD_DIAGNOSES_FIELD_NUMBER: _ClassVar[int]
    PROCEDURE_FIELD_NUMBER: _ClassVar[int]
    verdict: Verdict
    tumors: _containers.RepeatedCompositeFieldContainer[ExtractedTumor]
    unread_diagnoses: bool
    procedure: str
    def __init__(self, verdict: _Optional[_Union[Verdict, _Mapping]] = ..., tumors: _Optional[_Iterable[_Union[ExtractedTumor, _Mapping]]] = ..., unread_diagnoses: _Optional[bool] = ..., procedure: _Optional[str] = ...) -> None: ...

class Verdict(_message.Message):
    __slots__ = ("tumor", "benign", "doubtful", "no_diagnosis", "known_cancer")
    TUMOR_FIELD_NUMBER: _ClassVar[int]
    BENIGN_FIELD_NUMBER: _ClassVar[int]
    DOUBTFUL_FIELD_NUMBER: _ClassVar[int]
    NO_DIAGNOSIS_FIELD_NUMBER: _ClassVar[int]
    KNOWN_CANCER_FIELD_NUMBER: _ClassVar[int]
    tumor: float
    benign: float
    doubtful: float
    no_diagnosis: float
    known_cancer: float
    def __init__(self, tumor: _Optional[float] = ..., benign: _Optional[float] = ..., doubtful: _Optional[float] = ..., no_diagnosis: _Optional[float] = ..., known_cancer: _Optional[float] = ...) -> None: ...

class ExtractedTumor(_message.Message):
    __slots__ = ("confidence", "site", "histology", "side_phrase", "side", "side_confidence", "answers", "context", "findings", "site_words", "histology_words")
    class FindingsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    HISTOLOGY_FIELD_NUMBER: _ClassVar[int]
    SIDE_PHRASE_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    SIDE_CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    SITE_WORDS_FIELD_NUMBER: _ClassVar[int]
    HISTOLOGY_WORDS_FIELD_NUMBER: _ClassVar[int]
    confidence: float
    site: Span
    histology: Span
    side_phrase: Span
    side: str
    side_confidence: float
    answers: _containers.RepeatedCompositeFieldContainer[Answer]
    context: bytes
    findings: _containers.MessageMap[str, Value]
    site_words: str
    histology_words: str
    def __init__(self, confidence: _Optional[float] = ..., site: _Optional[_Union[Span, _Mapping]] = ..., histology: _Optional[_Union[Span, _Mapping]] = ..., side_phrase: _Optional[_Union[Span, _Mapping]] = ..., side: _Optional[str] = ..., side_confidence: _Optional[float] = ..., answers: _Optional[_Iterable[_Union[Answer, _Mapping]]] = ..., context: _Optional[bytes] = ..., findings: _Optional[_Mapping[str, Value]] = ..., site_words: _Optional[str] = ..., histology_words: _Optional[str] = ...) -> None: ...

class Value(_message.Message):
    __slots__ = ("value", "span")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    SPAN_FIELD_NUMBER: _ClassVar[int]
    value: str
    span: Span
    def __init__(self, value: _Optional[str] = ..., span: _Optional[_Union[Span, _Mapping]] = ...) -> None: ...

class Answer(_message.Message):
    __slots__ = ("spans",)
    SPANS_FIELD_NUMBER: _ClassVar[int]
    spans: _containers.RepeatedCompositeFieldContainer[Span]
    def __init__(self, spans: _Optional[_Iterable[_Union[Span, _Mapping]]] = ...) -> None: ...

class Span(_message.Message):
    __slots__ = ("start", "end", "confidence")
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    start: int
    end: int
    confidence: float
    def __init__(self, start: _Optional[int] = ..., end: _Optional[int] = ..., confidence: _Optional[float] = ...) -> None: ...
