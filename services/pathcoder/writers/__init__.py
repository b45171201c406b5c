"""Writes results and patients, one module a format."""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType
from typing import TextIO

from pathcoder.errors import InputError
from pathcoder.writers.abstracts import Abstract
from pathcoder.writers.results import AbstractFormat, Format, Result, paired

__all__ = ["FORMATS", "REGISTRY_FORMATS", "abstract_format_named", "format_named", "paired", "write", "write_patients"]

FORMATS = ("table", "jsonl", "csv")
# For coded reports only.
REGISTRY_FORMATS = ("fhir", "naaccr")


def format_named(name: str) -> Format:
    found: Format = _module(name).FORMAT
    return found


def abstract_format_named(name: str) -> AbstractFormat:
    found: AbstractFormat = _module(name).ABSTRACTS
    return found


def _module(name: str) -> ModuleType:
    if name not in FORMATS + REGISTRY_FORMATS:
        raise InputError(f"the format must be one of {', '.join(FORMATS + REGISTRY_FORMATS)}")
    return import_module(f"{__name__}.{name}")


def write(results: Iterable[Result], output: TextIO, format: str = "jsonl") -> None:
    """Write results as they come, such as those of `paired(client.code_many, read(...))`, to a UTF-8 file."""
    import click

    chosen, number = format_named(format), -1
    for number, (record, response) in enumerate(results):
        # This leaves out the table's colours unless `output` is a terminal.
        click.echo(chosen.render(record, response, number), output, nl=False)
    if number >= 0:
        click.echo(chosen.closing, output, nl=False)


def write_patients(abstracts: Iterable[Abstract], output: TextIO, format: str = "jsonl") -> None:
    """Write the patients of `pathcoder.patients.link` to a UTF-8 file."""
    import click

    for piece in abstract_format_named(format).pieces(abstracts):
        click.echo(piece, output, nl=False)
