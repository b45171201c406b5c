"""`pathcoder train`, `evaluate` and `export`. Only these commands reach up to the `train` extra."""

from pathlib import Path
from typing import get_args

import click

from pathcoder.bundle import Bundle, Precision
from pathcoder.cli.training import marrow, marrow_stages, reports
from pathcoder.errors import InputError
from pathcoder_export.sources import export_source
from pathcoder_export.staging import staged_bundle
from pathcoder_training.marrow import commands as marrow_commands
from pathcoder_training.options import FILE, FOLDER, show
from pathcoder_training.reports import commands as report_commands

train = click.Group(
    "train",
    [
        *reports.TRAIN_COMMANDS,
        *report_commands.TRAIN_COMMANDS,
        *marrow.TRAIN_COMMANDS,
        *marrow_stages.TRAIN_COMMANDS,
        *marrow_commands.TRAIN_COMMANDS,
    ],
    help="Train models.",
)
evaluate = click.Group(
    "evaluate",
    [*report_commands.EVALUATE_COMMANDS, *marrow.EVALUATE_COMMANDS, *marrow_commands.EVALUATE_COMMANDS],
    help="Score models on labelled data.",
)


@click.command()
@click.argument("sources", type=FILE, nargs=-1, required=True)
@click.option("--output", type=FOLDER, required=True, help="The bundle's folder. A bundle that is there is replaced.")
@click.option(
    "--precision",
    type=click.Choice(get_args(Precision)),
    default="int8",
    show_default=True,
    help="int8 for CPUs, fp16 for GPUs.",
)
@click.option("--keep-other-parts", is_flag=True, help="Replace only the parts of that bundle that SOURCES have.")
def export(sources: tuple[Path, ...], output: Path, precision: Precision, keep_other_parts: bool) -> None:
    """Make one bundle of SOURCES, each a checkpoint folder or a bundle. A later source replaces an earlier one's part.

    Prints each graph's difference from torch, and fails if one is beyond the tolerance.
    """
    kept = Bundle(output) if keep_other_parts else None
    if kept and kept.precision != precision:
        raise InputError(f"{output} is {kept.precision}, so its parts cannot stand beside {precision} ones")
    with staged_bundle(output, precision, kept) as folder:
        differences: dict[str, dict[str, float]] = {}
        for source in sources:
            differences |= export_source(source, folder, precision)
    show(differences)
