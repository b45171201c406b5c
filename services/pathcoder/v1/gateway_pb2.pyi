from pathcoder.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CodeReportRequest(_message.Message):
    __slots__ = ("id", "text", "findings", "review_threshold", "payload")
    ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    REVIEW_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    id: str
    text: str
    findings: _containers.RepeatedScalarFieldContainer[str]
    review_threshold: float
    payload: Payload
    def __init__(self, id: _Optional[str] = ..., text: _Optional[str] = ..., findings: _Optional[_Iterable[str]] = ..., review_threshold: _Optional[float] = ..., payload: _Optional[_Union[Payload, _Mapping]] = ...) -> None: ...

class CodeReportResponse(_message.Message):
    __slots__ = ("id", "model_version", "needs_review", "review_reasons", "confidence", "tumors", "error", "origin", "text", "case_finding", "case_finding_confidence", "case_finding_evidence", "known_cancers", "procedure", "report_status")
    ID_FIELD_NUMBER: _ClassVar[int]
    MODEL_VERSION_FIELD_NUMBER: _ClassVar[int]
    NEEDS_REVIEW_FIELD_NUMBER: _ClassVar[int]
    REVIEW_REASONS_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    TUMORS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CASE_FINDING_FIELD_NUMBER: _ClassVar[int]
    CASE_FINDING_CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    CASE_FINDING_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    KNOWN_CANCERS_FIELD_NUMBER: _ClassVar[int]
    PROCEDURE_FIELD_NUMBER: _ClassVar[int]
    REPORT_STATUS_FIELD_NUMBER: _ClassVar[int]
    id: str
    model_version: str
    needs_review: bool
    review_reasons: _containers.RepeatedScalarFieldContainer[str]
    confidence: float
    tumors: _containers.RepeatedCompositeFieldContainer[Tumor]
    error: _common_pb2.Error
    origin: Origin
    text: str
    case_finding: str
    case_finding_confidence: float
    case_finding_evidence: _common_pb2.Evidence
    known_cancers: _containers.RepeatedCompositeFieldContainer[Tumor]
    procedure: str
    report_status: str
    def __init__(self, id: _Optional[str] = ..., model_version: _Optional[str] = ..., needs_review: _Optional[bool] = ..., review_reasons: _Optional[_Iterable[str]] = ..., confidence: _Optional[float] = ..., tumors: _Optional[_Iterable[_Union[Tumor, _Mapping]]] = ..., error: _Optional[_Union[_common_pb2.Error, _Mapping]] = ..., origin: _Optional[_Union[Origin, _Mapping]] = ..., text: _Optional[str] = ..., case_finding: _Optional[str] = ..., case_finding_confidence: _Optional[float] = ..., case_finding_evidence: _Optional[_Union[_common_pb2.Evidence, _Mapping]] = ..., known_cancers: _Optional[_Iterable[_Union[Tumor, _Mapping]]] = ..., procedure: _Optional[str] = ..., report_status: _Optional[str] = ...) -> None: ...

class Tumor(_message.Message):
    __slots__ = ("site", "histology", "findings", "reportable")
    class FindingsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Finding
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Finding, _Mapping]] = ...) -> None: ...
    SITE_FIELD_NUMBER: _ClassVar[int]
    HISTOLOGY_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    REPORTABLE_FIELD_NUMBER: _ClassVar[int]
    site: Coding
    histology: Coding
    findings: _containers.MessageMap[str, Finding]
    reportable: str
    def __init__(self, site: _Optional[_Union[Coding, _Mapping]] = ..., histology: _Optional[_Union[Coding, _Mapping]] = ..., findings: _Optional[_Mapping[str, Finding]] = ..., reportable: _Optional[str] = ...) -> None: ...

class Coding(_message.Message):
    __slots__ = ("candidates", "evidence")
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    candidates: _containers.RepeatedCompositeFieldContainer[_common_pb2.Candidate]
    evidence: _common_pb2.Evidence
    def __init__(self, candidates: _Optional[_Iterable[_Union[_common_pb2.Candidate, _Mapping]]] = ..., evidence: _Optional[_Union[_common_pb2.Evidence, _Mapping]] = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("value", "evidence", "confidence")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    value: str
    evidence: _common_pb2.Evidence
    confidence: float
    def __init__(self, value: _Optional[str] = ..., evidence: _Optional[_Union[_common_pb2.Evidence, _Mapping]] = ..., confidence: _Optional[float] = ...) -> None: ...

class AskQuestionRequest(_message.Message):
    __slots__ = ("id", "text", "question", "payload")
    ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    id: str
    text: str
    question: str
    payload: Payload
    def __init__(self, id: _Optional[str] = ..., text: _Optional[str] = ..., question: _Optional[str] = ..., payload: _Optional[_Union[Payload, _Mapping]] = ...) -> None: ...

class AskQuestionResponse(_message.Message):
    __slots__ = ("id", "model_version", "answer", "confidence", "error", "origin", "text")
    ID_FIELD_NUMBER: _ClassVar[int]
    MODEL_VERSION_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    id: str
    model_version: str
    answer: _common_pb2.Evidence
    confidence: float
    error: _common_pb2.Error
    origin: Origin
    text: str
    def __init__(self, id: _Optional[str] = ..., model_version: _Optional[str] = ..., answer: _Optional[_Union[_common_pb2.Evidence, _Mapping]] = ..., confidence: _Optional[float] = ..., error: _Optional[_Union[_common_pb2.Error, _Mapping]] = ..., origin: _Optional[_Union[Origin, _Mapping]] = ..., text: _Optional[str] = ...) -> None: ...

class LabelSynopsisRequest(_message.Message):
    __slots__ = ("id", "text", "order_count", "explain", "embed", "payload")
    ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    ORDER_COUNT_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    EMBED_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    id: str
    text: str
    order_count: int
    explain: bool
    embed: bool
    payload: Payload
    def __init__(self, id: _Optional[str] = ..., text: _Optional[str] = ..., order_count: _Optional[int] = ..., explain: _Optional[bool] = ..., embed: _Optional[bool] = ..., payload: _Optional[_Union[Payload, _Mapping]] = ...) -> None: ...

class LabelSynopsisResponse(_message.Message):
    __slots__ = ("id", "model_version", "needs_review", "review_reasons", "labels", "embedding", "error", "similar_cases", "origin", "text", "counts", "possible_labels")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Count
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Count, _Mapping]] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    MODEL_VERSION_FIELD_NUMBER: _ClassVar[int]
    NEEDS_REVIEW_FIELD_NUMBER: _ClassVar[int]
    REVIEW_REASONS_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    SIMILAR_CASES_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    POSSIBLE_LABELS_FIELD_NUMBER: _ClassVar[int]
    id: str
    model_version: str
    needs_review: bool
    review_reasons: _containers.RepeatedScalarFieldContainer[str]
    labels: _containers.RepeatedCompositeFieldContainer[Label]
    embedding: _containers.RepeatedScalarFieldContainer[float]
    error: _common_pb2.Error
    similar_cases: _containers.RepeatedCompositeFieldContainer[SimilarCase]
    origin: Origin
    text: str
    counts: _containers.MessageMap[str, Count]
    possible_labels: _containers.RepeatedCompositeFieldContainer[Label]
    def __init__(self, id: _Optional[str] = ..., model_version: _Optional[str] = ..., needs_review: _Optional[bool] = ..., review_reasons: _Optional[_Iterable[str]] = ..., labels: _Optional[_Iterable[_Union[Label, _Mapping]]] = ..., embedding: _Optional[_Iterable[float]] = ..., error: _Optional[_Union[_common_pb2.Error, _Mapping]] = ..., similar_cases: _Optional[_Iterable[_Union[SimilarCase, _Mapping]]] = ..., origin: _Optional[_Union[Origin, _Mapping]] = ..., text: _Optional[str] = ..., counts: _Optional[_Mapping[str, Count]] = ..., possible_labels: _Optional[_Iterable[_Union[Label, _Mapping]]] = ...) -> None: ...

class Count(_message.Message):
    __slots__ = ("value", "evidence")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    value: str
    evidence: _common_pb2.Evidence
    def __init__(self, value: _Optional[str] = ..., evidence: _Optional[_Union[_common_pb2.Evidence, _Mapping]] = ...) -> None: ...

class SimilarCase(_message.Message):
    __slots__ = ("id", "similarity", "labels")
    ID_FIELD_NUMBER: _ClassVar[int]
    SIMILARITY_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    id: str
    similarity: float
    labels: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., similarity: _Optional[float] = ..., labels: _Optional[_Iterable[str]] = ...) -> None: ...

class Label(_message.Message):
    __slots__ = ("name", "probability", "influences", "evidence")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    INFLUENCES_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    name: str
    probability: float
    influences: _containers.RepeatedCompositeFieldContainer[Influence]
    evidence: _common_pb2.Evidence
    def __init__(self, name: _Optional[str] = ..., probability: _Optional[float] = ..., influences: _Optional[_Iterable[_Union[Influence, _Mapping]]] = ..., evidence: _Optional[_Union[_common_pb2.Evidence, _Mapping]] = ...) -> None: ...

class Influence(_message.Message):
    __slots__ = ("word", "score")
    WORD_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    word: _common_pb2.Evidence
    score: float
    def __init__(self, word: _Optional[_Union[_common_pb2.Evidence, _Mapping]] = ..., score: _Optional[float] = ...) -> None: ...

class Payload(_message.Message):
    __slots__ = ("content", "encoding", "return_text")
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    RETURN_TEXT_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    encoding: str
    return_text: bool
    def __init__(self, content: _Optional[bytes] = ..., encoding: _Optional[str] = ..., return_text: _Optional[bool] = ...) -> None: ...

class Origin(_message.Message):
    __slots__ = ("report_id", "report_number", "report_count")
    REPORT_ID_FIELD_NUMBER: _ClassVar[int]
    REPORT_NUMBER_FIELD_NUMBER: _ClassVar[int]
    REPORT_COUNT_FIELD_NUMBER: _ClassVar[int]
    report_id: str
    report_number: int
    report_count: int
    def __init__(self, report_id: _Optional[str] = ..., report_number: _Optional[int] = ..., report_count: _Optional[int] = ...) -> None: ...
