"""Links coded reports into patients, and their tumours into the primaries that a registry counts."""

from collections.abc import Iterable, Iterator

from pathcoder.patients.history import abstracts_of
from pathcoder.patients.overrulings import Overruling, Overrulings
from pathcoder.patients.sorting import by_patient
from pathcoder.patients.versions import version_of
from pathcoder.v1.gateway_pb2 import CodeReportResponse
from pathcoder.writers import write_patients
from pathcoder.writers.abstracts import Abstract, Member, Primary, Report, Unplaced, Value
from pathcoder.writers.results import Result

__all__ = ["Abstract", "Member", "Overruling", "Primary", "Report", "Unplaced", "Value", "link", "write_patients"]


def link(results: Iterable[Result], overrulings: Iterable[Overruling] = ()) -> Iterator[Abstract]:
    """Each patient who has a primary or needs review, by facility and record number.

    `results` are those of `paired(client.code_many, read(...))`, in any order. All are read before the first patient
    is given, and they wait on disk. Of two `overrulings` of one pair, the later holds.
    """
    decided = Overrulings(overrulings)
    for file in by_patient(version_of(record, _coded(response)) for record, response in results):
        yield from abstracts_of(file, decided)


def _coded(response: object) -> CodeReportResponse:
    if not isinstance(response, CodeReportResponse):
        raise TypeError("patients are made of coded reports only")
    return response
