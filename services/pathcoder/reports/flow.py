"""Chains the extractor into the coder. The library, the command line and the gateway all run this."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Protocol, TypeVar

from pathcoder.errors import InputError, UnavailableError
from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.limits import MAX_QUESTION_CHARS, check_text
from pathcoder.reports.answer import compose, evidence
from pathcoder.v1.coder_pb2 import ClassifyRequest, ClassifyResponse, Description
from pathcoder.v1.common_pb2 import Error
from pathcoder.v1.extractor_pb2 import ExtractedTumor, ExtractRequest, ExtractResponse, Inquiry
from pathcoder.v1.gateway_pb2 import AskQuestionRequest, AskQuestionResponse, CodeReportRequest, CodeReportResponse

FINDINGS = ("laterality", *DECLARATIONS)

_Request = TypeVar("_Request", CodeReportRequest, AskQuestionRequest)
# Calls the step that needs no model, perhaps in another process.
Compute = Callable[[Callable[[], list[CodeReportResponse]]], list[CodeReportResponse]]


class Extractor(Protocol):
    def extract(self, request: ExtractRequest, /) -> ExtractResponse: ...


class Coder(Protocol):
    def classify(self, request: ClassifyRequest, /) -> ClassifyResponse: ...


class ReportCoder:
    """Answers each request in order. A bad one gets an `error` and costs no other."""

    def __init__(self, extractor: Extractor, coder: Coder, compute: Compute = operator.call) -> None:
        self._extractor = extractor
        self._coder = coder
        self._compute = compute

    def code(self, requests: Sequence[CodeReportRequest]) -> list[CodeReportResponse]:
        errors = [_error(_check_report, request) for request in requests]
        results = iter(self._code([each for each, error in zip(requests, errors, strict=True) if not error]))
        return [
            CodeReportResponse(id=request.id, needs_review=True, error=error) if error else next(results)
            for request, error in zip(requests, errors, strict=True)
        ]

    def ask(self, requests: Sequence[AskQuestionRequest]) -> list[AskQuestionResponse]:
        errors = [_error(_check_question, request) for request in requests]
        results = iter(self._ask([each for each, error in zip(requests, errors, strict=True) if not error]))
        return [
            AskQuestionResponse(id=request.id, error=error) if error else next(results)
            for request, error in zip(requests, errors, strict=True)
        ]

    def _code(self, requests: Sequence[CodeReportRequest]) -> list[CodeReportResponse]:
        if not requests:
            return []
        inquiries = [Inquiry(text=request.text, findings=request.findings or FINDINGS) for request in requests]
        extracted = self._extractor.extract(ExtractRequest(inquiries=inquiries))
        descriptions = [describe(tumor) for extraction in extracted.extractions for tumor in extraction.tumors]
        classified = self._coder.classify(ClassifyRequest(descriptions=descriptions))
        if classified.model_version != extracted.model_version:
            raise UnavailableError("the extractor and the coder run different model versions")
        return self._compute(partial(_composed, requests, extracted, classified))

    def _ask(self, requests: Sequence[AskQuestionRequest]) -> list[AskQuestionResponse]:
        if not requests:
            return []
        inquiries = [Inquiry(text=request.text, questions=[request.question]) for request in requests]
        extracted = self._extractor.extract(ExtractRequest(inquiries=inquiries))
        responses = [AskQuestionResponse(id=each.id, model_version=extracted.model_version) for each in requests]
        for request, extraction, response in zip(requests, extracted.extractions, responses, strict=True):
            spans = [span for answer in extraction.tumors[0].answers for span in answer.spans]
            if spans and spans[0].confidence > 0.5:
                response.answer.CopyFrom(evidence(request.text, spans[0]))
                response.confidence = round(spans[0].confidence, 4)
        return responses


def _composed(
    requests: Sequence[CodeReportRequest], extracted: ExtractResponse, classified: ClassifyResponse
) -> list[CodeReportResponse]:
    classifications = iter(classified.classifications)
    responses = []
    for request, extraction in zip(requests, extracted.extractions, strict=True):
        response = compose(request, extraction, list(islice(classifications, len(extraction.tumors))))
        response.model_version = extracted.model_version
        responses.append(response)
    return responses


def describe(tumor: ExtractedTumor) -> Description:
    return Description(site=tumor.site_words, histology=tumor.histology_words, context=tumor.context)


def _error(check: Callable[[_Request], None], request: _Request) -> Error | None:
    try:
        check_text(request.text)
        check(request)
    except InputError as error:
        return Error(code=error.status, message=str(error))
    return None


def _check_report(request: CodeReportRequest) -> None:
    if not set(request.findings) <= set(FINDINGS):
        raise InputError(f"a finding is unknown; the findings are {', '.join(FINDINGS)}")
    if not 0 <= request.review_threshold <= 1:
        raise InputError("the review threshold must be from 0 to 1")


def _check_question(request: AskQuestionRequest) -> None:
    if not 0 < len(request.question.strip()) <= MAX_QUESTION_CHARS:
        raise InputError(f"the question must have 1 to {MAX_QUESTION_CHARS} characters")
