"""The inputs that the benchmarks send, and how they state a verdict."""

import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random

import click

from pathcoder import Record, read
from pathcoder.marrow.synopsis import Synopsis
from pathcoder_training.marrow.generator import generate_one
from pathcoder_training.reports.written import cases

EXAMPLES = Path(__file__).parent.parent / "examples"
# Of the twelve in the aspirate paper's synopses.
_LEAST_FIELDS = 9
_BENIGN_SHARE, _LONGEST_BENIGN = 0.85, 1500

report_files = click.argument("files", nargs=-1, type=click.Path(exists=True))


def endless_reports(files: Sequence[str]) -> Iterator[Record]:
    """The files' reports (by default, the examples) over and over, each made unique so that no cache helps."""
    records = read(*files) if files else read(EXAMPLES / "lung.txt", EXAMPLES / "reports.jsonl")
    texts = [record.text for record in itertools.islice(records, 2000) if record.text.strip()]

    def report(number: int) -> Record:
        return Record(str(number), f"{texts[number % len(texts)]}\nCopy {number}.")

    # Unlike a generator, this can be shared between threads.
    return map(report, itertools.count())


def mostly_benign(records: Sequence[Record]) -> list[Record]:
    """As many reports, as in a lab's feed: 85% are the corpus's short benign ones, and the rest are of `records`."""
    benign = [each.text for each in cases() if each.verdict == "benign" and len(each.text) <= _LONGEST_BENIGN]
    texts = Random(0).choices(benign, k=int(_BENIGN_SHARE * len(records)))
    short = [Record(str(number), f"{text}\nCopy {number}.") for number, text in enumerate(texts)]
    return short + spread(records, len(records) - len(short))


def endless_synopses() -> Iterator[Record]:
    """Generated ones with most of their fields filled in, as a lab's are."""
    random = Random(0)
    texts = (generate_one(random).text for _ in itertools.count())
    full = (text for text in texts if len(Synopsis(text).fields) >= _LEAST_FIELDS)
    return (Record(str(number), text) for number, text in enumerate(full))


def spread(records: Iterable[Record], count: int) -> list[Record]:
    """`count` of them, from evenly spaced ranks of length, so that a few cost what all do on average."""
    ranked = sorted(records, key=lambda record: len(record.text))
    chosen = [ranked[int((place + 0.5) * len(ranked) / count)] for place in range(count)]
    Random(0).shuffle(chosen)
    return chosen


def conclude(checks: dict[str, bool]) -> None:
    for statement, held in checks.items():
        print(f"{'ok    ' if held else 'MISSED'} {statement}")
    sys.exit(not all(checks.values()))
