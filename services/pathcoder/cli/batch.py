"""From files to written results, for `code`, `patients`, `ask` and `aspirate`."""

import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from pathcoder.cli.options import Command, stacked
from pathcoder.cli.output import Output, opened_output
from pathcoder.cli.progress import Progress, progress_bar
from pathcoder.readers import Record, read
from pathcoder.readers.files import walk
from pathcoder.readers.kinds import READERS
from pathcoder.readers.source import DATE_ORDERS
from pathcoder.writers import FORMATS, REGISTRY_FORMATS, format_named
from pathcoder.writers.results import Answerer, Result, outcome, paired
from pathcoder.writers.table import printable

__all__ = ["CODING_OUTCOMES", "Batch", "conclude", "date_order", "encoding", "id_column", "text_columns", "with_batch"]

CODING_OUTCOMES = ("coded", "no tumour", "to review", "failed")
_FORMAT_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".xml": "naaccr", ".txt": "table"}
# A job may be resumed with these changed. Its inputs are compared by their content.
_INCIDENTAL = {"files", "output", "output_format", "resume", "workers", "device", "server", "token"}


class _Name(click.types.StringParamType):
    # In a variable, column names are separated by commas, since they may hold spaces.
    envvar_list_splitter = ","


encoding = click.option("--encoding", help="Of the input, such as cp1252.  [default: UTF-8, or HL7's MSH-18]")
text_columns = click.option(
    "--text-column", "text_columns", type=_Name(), multiple=True, help="A column of report text. It can be repeated."
)
id_column = click.option("--id-column", help="The column of report ids.  [default: found by name]")
date_order = click.option(
    "--date-order",
    type=click.Choice(DATE_ORDERS),
    help="Of a table's dates such as 3/4/1951: month first or day first.  [default: as its column shows]",
)


@dataclass(frozen=True)
class Batch:
    files: tuple[str, ...]
    input_format: str | None
    encoding: str | None
    text_columns: tuple[str, ...]
    id_column: str | None
    date_order: str | None
    output_format: str
    output: Path | None
    # Whether each result is written as it comes. The two after it are only for such a job.
    streams: bool
    resume: bool = False
    include_text: bool = False

    def read(self, *paths: str, **options: Any) -> Iterator[Record]:
        options |= {"text_columns": self.text_columns, "id_column": self.id_column, "date_order": self.date_order}
        return read(*paths, encoding=self.encoding, **options)

    def protect(self, *inputs: str) -> None:
        output = self.output
        if output and output.is_file() and any(Path(each).exists() and output.samefile(each) for each in inputs):
            raise click.UsageError(f"{output} is an input, and would be overwritten.")

    def run(self, answer: Answerer, outcomes: Sequence[str]) -> None:
        """Write a result for every record, then count the `outcomes`. The exit status is 1 if any failed."""
        chosen = format_named(self.output_format)
        with self.opened() as output, closing(self.results(answer, output)) as results:
            for record, response in results:
                if self.include_text:
                    response.text = record.text.encode(errors="replace").decode()
                output.add(record, outcome(response), chosen.render(record, response, output.tally.total()))
            output.finish(chosen.closing)
        conclude(
            output.tally,
            outcomes,
            quiet=output.tally.total() == 1 and self.output_format == "table" and not self.output,
        )

    def opened(self) -> AbstractContextManager[Output]:
        return opened_output(self.output, self._job(), resume=self.resume)

    def results(self, answer: Answerer, output: Output) -> Generator[Result, None, None]:
        """Those that `output` lacks, with a progress bar, and with each failure named."""
        # Results on the terminal show progress themselves.
        are_shown = self.streams and not self.output and sys.stdout and sys.stdout.isatty()
        shows_bar = sys.stderr.isatty() and not are_shown
        with progress_bar(walk(self.files, self.output)) if shows_bar else nullcontext(Progress()) as progress:
            records = self.read(
                *self.files, input_format=self.input_format, skip=self.output, on_bytes=progress.on_bytes
            )
            for count, (record, response) in enumerate(paired(answer, output.remaining(records)), output.tally.total()):
                is_named = self.streams and not self.output and self.output_format not in REGISTRY_FORMATS
                if response.HasField("error") and not is_named:
                    place = "" if record.error else f"{record.place}: "
                    print(printable(f"Failed: {place}{response.error.message}"), file=sys.stderr)
                yield record, response
                progress.on_results(count + 1)

    def _job(self) -> str:
        context = click.get_current_context()
        options = {
            name: value
            for name, value in context.params.items()
            if name not in _INCIDENTAL and not name.startswith("tls")
        }
        return repr((context.info_name, self.output_format, sorted(options.items())))


def conclude(tally: Counter[str], outcomes: Sequence[str], *, quiet: bool = False) -> None:
    if not tally.total():
        raise click.ClickException("the input holds no records")
    if not quiet:
        counts = ", ".join(f"{tally[each]:,} {each}" for each in outcomes)
        click.echo(f"{tally.total():,} in all: {counts}.", err=True)
    if tally["failed"]:
        sys.exit(1)


def with_batch(formats: Sequence[str] = FORMATS, *, streams: bool = True) -> Callable[[Command], Command]:
    """Add FILE... and the options of input and output, and pass the command a `batch` for them."""
    declared = [
        click.argument("files", nargs=-1, required=streams, metavar="FILE..." if streams else "[FILE...]"),
        click.option("--input-format", type=click.Choice(list(READERS)), help="[default: told by content and name]"),
        encoding,
        text_columns,
        id_column,
        date_order,
        click.option(
            "--format", "output_format", type=click.Choice(formats), help="[default: table, or by -o's suffix]"
        ),
        click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file."),
    ]
    streaming = [
        click.option("--resume", is_flag=True, help="Take up the job that was writing to -o's file."),
        click.option("--include-text", is_flag=True, help="Add the text that offsets count in to the JSON Lines."),
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**options: Any) -> None:
            given = {each.name: options.pop(each.name) for each in fields(Batch) if each.name in options}
            if given["output"] == Path("-"):
                given["output"] = None
            given["output_format"] = given["output_format"] or _format_for(given["output"], formats)
            batch = Batch(**given, streams=streams)
            _check(batch)
            command(batch=batch, **options)

        return stacked(*declared, *streaming * streams)(run)

    return decorate


def _format_for(output: Path | None, formats: Sequence[str]) -> str:
    name = _FORMAT_BY_SUFFIX.get(output.suffix.lower(), "") if output and output.suffix else "table"
    if name not in formats:
        raise click.UsageError(f"Choose a --format for {output}: {', '.join(formats)}.")
    return name


def _check(batch: Batch) -> None:
    output = batch.output
    if batch.resume and not output:
        raise click.UsageError("--resume needs -o FILE.")
    if batch.include_text and batch.output_format != "jsonl":
        raise click.UsageError("--include-text needs --format jsonl.")
    if output and output.suffix.lower() in (".gz", ".xlsx"):
        raise click.UsageError(f"-o writes plain text, not {output.suffix}.")
    batch.protect(*batch.files)
