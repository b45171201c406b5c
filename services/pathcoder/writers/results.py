"""What every writer takes."""

from collections.abc import Callable, Iterable
from typing import TextIO

from pathcoder.readers import Record
from pathcoder.v1.gateway_pb2 import AskQuestionResponse, CodeReportResponse, LabelSynopsisResponse

Response = CodeReportResponse | AskQuestionResponse | LabelSynopsisResponse
Results = Iterable[tuple[Record, Response]]
# A writer writes each result as it comes, and keeps none.
Writer = Callable[[Results, TextIO], None]
