"""From files to written results, for `code`, `ask` and `aspirate`."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

import click

from pathcoder.readers import Record, read
from pathcoder.writers import WRITERS
from pathcoder.writers.results import Response, Results

files = click.argument("files", nargs=-1, required=True, metavar="FILE...")
output_format = click.option(
    "--format", "output_format", type=click.Choice(list(WRITERS)), default="table", show_default=True
)

Answerer = Callable[[Iterable[Record]], Iterable[Response]]


def run_batch(answer: Answerer, files: Sequence[str], output_format: str) -> None:
    """Write a result for every record of `files`. The exit status is 1 if any failed."""
    total = failed = 0

    def counted(results: Results) -> Results:
        nonlocal total, failed
        for record, response in results:
            total += 1
            failed += response.HasField("error")
            yield record, response

    WRITERS[output_format](counted(paired(answer, read(*files))), sys.stdout)
    if not total:
        raise click.ClickException("the input holds no records")
    if failed:
        raise click.ClickException(f"{failed:,} of {total:,} inputs failed")


def paired(answer: Answerer, records: Iterable[Record]) -> Results:
    """Each record with its response. Only the records under way are held."""
    under_way: deque[Record] = deque()

    def noted() -> Iterator[Record]:
        for record in records:
            under_way.append(record)
            yield record

    for response in answer(noted()):
        yield under_way.popleft(), response
