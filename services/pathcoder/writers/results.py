"""A result is a record with its response. Every format is written one result at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from pathcoder.readers import Record
from pathcoder.v1.gateway_pb2 import AskQuestionResponse, CodeReportResponse, LabelSynopsisResponse
from pathcoder.writers.abstracts import Abstract

Response = CodeReportResponse | AskQuestionResponse | LabelSynopsisResponse
Result = tuple[Record, Response]
Answerer = Callable[[Iterable[Record]], Iterable[Response]]


@dataclass(frozen=True)
class Format:
    """`render` gets a result's number, from 0, and no other state. So output can be taken up again after any result."""

    render: Callable[[Record, Response, int], str]
    closing: str = ""


@dataclass(frozen=True)
class AbstractFormat:
    render: Callable[[Abstract], str]
    opening: str = ""
    separator: str = ""
    closing: str = ""
    # The whole output where there is no patient, if not the opening and the closing.
    empty: str = ""

    def pieces(self, abstracts: Iterable[Abstract]) -> Iterator[str]:
        number = -1
        for number, abstract in enumerate(abstracts):
            yield (self.separator if number else self.opening) + self.render(abstract)
        yield self.closing if number >= 0 else self.empty or self.opening + self.closing


def report_status(record: Record, response: Response) -> str:
    """Only a coded report's response has a field for it."""
    return record.status or (response.report_status if isinstance(response, CodeReportResponse) else "")


def paired(answer: Answerer, records: Iterable[Record]) -> Iterator[Result]:
    """Each record with its response from `answer`, such as `client.code_many`. Only those under way are held."""
    under_way: deque[Record] = deque()

    def noted() -> Iterator[Record]:
        for record in records:
            under_way.append(record)
            yield record

    for response in answer(noted()):
        yield under_way.popleft(), response


def outcome(response: Response) -> str:
    if response.HasField("error"):
        return "failed"
    if isinstance(response, AskQuestionResponse):
        return "answered" if response.HasField("answer") else "no answer"
    if response.needs_review:
        return "to review"
    if isinstance(response, LabelSynopsisResponse):
        return "labelled"
    return "coded" if response.tumors else "no tumour"
