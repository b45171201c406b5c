"""How long the work list takes to open with many cases, beside few: python -m benchmarks.review_list"""

import random
import statistics
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

import pathcoder
from benchmarks.timing import seconds
from benchmarks.workload import EXAMPLES, conclude, endless_reports
from pathcoder import Record
from pathcoder.readers import Patient
from pathcoder.store.answer import CASE_FINDINGS, Answer, Kind, Said
from pathcoder.store.database import Database
from pathcoder.store.store import Store
from pathcoder.v1.gateway_pb2 import CodeReportResponse
from scripts.processes import ReviewPage, fetch

_TARGET_SECONDS = 0.3
_FEW = 100
_REVIEWED = 200
_REPEATS = 9
# About the length of a resection's report.
_TEXT_CHARS = 3500
_VIEWS = {
    "reports": "",
    "by site and confidence": "?term=C34&confidence=under-80",
    "by name": "?term=carcinoma",
    "not reportable": "?finding=not_reportable",
    "a case": "cases/1",
    "a patient": "cases/1/patient",
    "by id": "?state=all&id=4321",
    "the last page": "?page=999999",
    "synopses": "?kind=synopsis",
}


@click.command()
@click.option("--count", default=100_000, show_default=True, help="How many reports, and as many synopses.")
def main(count: int) -> None:
    with pathcoder.load(workers=1) as client:
        reports = endless_reports(())
        samples: dict[Kind, list[Said]] = {
            "report": [client.code(next(reports)) for _ in range(4)],
            "synopsis": list(client.label_many(pathcoder.read(EXAMPLES / "synopses.jsonl"), embed=True)),
        }
    few, many = _seconds(samples, _FEW), _seconds(samples, count)
    for name in _VIEWS:
        ratio = many[name] / few[name]
        print(f"{name:25}{many[name] * 1000:6.0f} ms with {count:,} cases, {ratio:.1f} times that with {_FEW}")
    conclude({f"{name}: under 300 ms": many[name] < _TARGET_SECONDS for name in _VIEWS})


def _seconds(samples: dict[Kind, list[Said]], count: int) -> dict[str, float]:
    """The median time to fetch each view from the real command."""
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Database(Path(folder, "review.db"), create=True))
        for place, (kind, responses) in enumerate(samples.items()):
            store.add(kind, _cases(responses, count))
            for number in range(min(_REVIEWED, count // 2)):
                case = store.case(place * count + number + 1)
                store.decide(case.number, case.revision, "benchmark", Answer.suggested(case.said))
        with ReviewPage(store.database.path) as page:
            address = page.address
            return {
                name: statistics.median(seconds(partial(fetch, address + query)) for _ in range(_REPEATS))
                for name, query in _VIEWS.items()
            }


def _cases(responses: list[Said], count: int) -> Iterator[tuple[Record, Said]]:
    rng = random.Random(0)
    for number in range(count):
        said = rng.choice(responses)
        said.needs_review = rng.random() < 0.3
        if isinstance(said, CodeReportResponse):
            said.confidence = rng.random()
            said.case_finding = rng.choice(list(CASE_FINDINGS))
        else:
            said.labels[0].probability = rng.random()
        yield Record(f"S-{number}", "x" * _TEXT_CHARS, patient=Patient(record_number=f"P{number // 4}")), said


if __name__ == "__main__":
    main()
