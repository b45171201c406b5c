"""Writes results, one module a format."""

from collections.abc import Iterable
from importlib import import_module
from typing import TextIO

from pathcoder.errors import InputError
from pathcoder.writers.results import Format, Result, paired

__all__ = ["FORMATS", "REGISTRY_FORMATS", "format_named", "paired", "write"]

FORMATS = ("table", "jsonl", "csv")
# For coded reports only.
REGISTRY_FORMATS = ("fhir", "naaccr")


def format_named(name: str) -> Format:
    if name not in FORMATS + REGISTRY_FORMATS:
        raise InputError(f"the format must be one of {', '.join(FORMATS + REGISTRY_FORMATS)}")
    found: Format = import_module(f"{__name__}.{name}").FORMAT
    return found


def write(results: Iterable[Result], output: TextIO, format: str = "jsonl") -> None:
    """Write results as they come, such as those of `paired(client.code_many, read(...))`, to a UTF-8 file."""
    import click

    chosen, number = format_named(format), -1
    for number, (record, response) in enumerate(results):
        # This leaves out the table's colours unless `output` is a terminal.
        click.echo(chosen.render(record, response, number), output, nl=False)
    if number >= 0:
        click.echo(chosen.closing, output, nl=False)
