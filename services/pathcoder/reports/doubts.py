"""The policy on review for what a reader knows of a record, and the models cannot see in its text."""

from collections.abc import Sequence
from typing import Protocol

from pathcoder.dates import iso_date
from pathcoder.registry import Codes
from pathcoder.reports.specimen_year import rejudge
from pathcoder.v1.gateway_pb2 import AskQuestionResponse, CodeReportResponse, LabelSynopsisResponse

CANCELLED_REPORT = "cancelled_report"


class Read(Protocol):
    """What the policy needs of a `readers.Record`."""

    @property
    def text(self) -> str: ...
    @property
    def error(self) -> str: ...
    @property
    def doubts(self) -> tuple[str, ...]: ...
    @property
    def status(self) -> str: ...
    @property
    def collection_date(self) -> str: ...


def is_bare_cancellation(record: Read) -> bool:
    """A lab often withdraws a report without a word. That is news to pass on, and no bad input."""
    return record.status == "cancelled" and not record.error and not record.text.strip()


def add_doubts(
    record: Read, response: CodeReportResponse | AskQuestionResponse | LabelSynopsisResponse, also: Sequence[Codes] = ()
) -> None:
    """What was read only in part, is not yet signed out or was withdrawn needs review, however sure the model is."""
    if isinstance(response, AskQuestionResponse):
        return
    doubts = (*record.doubts, CANCELLED_REPORT) if record.status == "cancelled" else record.doubts
    if doubts:
        response.needs_review = True
        response.review_reasons.extend([each for each in doubts if each not in response.review_reasons])
    if isinstance(response, CodeReportResponse):
        response.report_status = record.status
        rejudge(response, iso_date(record.collection_date), also)
        if is_bare_cancellation(record):
            response.ClearField("error")
            response.case_finding = "unsure"
        elif doubts and response.case_finding == "not_reportable":
            response.case_finding = "unsure"
            response.case_finding_confidence = round(1 - response.case_finding_confidence, 4)
            response.ClearField("case_finding_evidence")
