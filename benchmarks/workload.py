"""The reports that the load, fault and GPU benchmarks send, and how they state a verdict."""

import itertools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from pathcoder import Record, read

EXAMPLES = Path(__file__).parent.parent / "examples"

report_files = click.argument("files", nargs=-1, type=click.Path(exists=True))


def endless_reports(files: Sequence[str]) -> Iterator[Record]:
    """The files' reports (by default, the examples) over and over, each made unique so that no cache helps."""
    records = read(*files) if files else read(EXAMPLES / "lung.txt", EXAMPLES / "reports.jsonl")
    texts = [record.text for record in itertools.islice(records, 2000) if record.text.strip()]

    def report(number: int) -> Record:
        return Record(str(number), f"{texts[number % len(texts)]}\nCopy {number}.")

    # Unlike a generator, this can be shared between threads.
    return map(report, itertools.count())


def conclude(checks: dict[str, bool]) -> None:
    for statement, held in checks.items():
        print(f"{'ok    ' if held else 'MISSED'} {statement}")
    sys.exit(not all(checks.values()))
