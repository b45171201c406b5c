"""`pathcoder train`, `evaluate` and `export`. They are gathered here, since this package imports the others."""

from pathlib import Path
from typing import get_args

import click

from pathcoder.bundle import MANIFEST, Bundle, Precision
from pathcoder.errors import InputError
from pathcoder.reports.decoding import Calibration
from pathcoder_export import marrow_commands, report_commands
from pathcoder_export.marrow import export_marrow, restore_marrow
from pathcoder_export.reports import export_reports, restore_reports
from pathcoder_export.staging import staged_bundle
from pathcoder_training.marrow import commands as marrow
from pathcoder_training.marrow import network as marrow_network
from pathcoder_training.options import FILE, FOLDER, show
from pathcoder_training.reports import commands as reports
from pathcoder_training.reports import network as report_network

train = click.Group(
    "train",
    [*reports.TRAIN_COMMANDS, *report_commands.TRAIN_COMMANDS, *marrow.TRAIN_COMMANDS, *marrow_commands.TRAIN_COMMANDS],
    help="Train models.",
)
evaluate = click.Group(
    "evaluate",
    [*reports.EVALUATE_COMMANDS, *marrow.EVALUATE_COMMANDS, *marrow_commands.EVALUATE_COMMANDS],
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
def export(sources: tuple[Path, ...], output: Path, precision: Precision) -> None:
    """Make one bundle of SOURCES, each a checkpoint folder or a bundle. A later source replaces an earlier one's part.

    Prints each graph's difference from torch, and fails if one is beyond the tolerance.
    """
    with staged_bundle(output, precision) as folder:
        differences: dict[str, dict[str, float]] = {}
        for source in sources:
            differences |= _export(source, folder, precision)
    show(differences)


def _export(source: Path, folder: Path, precision: Precision) -> dict[str, dict[str, float]]:
    if (source / report_network.CONFIG).exists():
        return {"reports": export_reports(report_network.Checkpoint.load(source), folder, precision)}
    if (source / marrow_network.CONFIG).exists():
        return {"marrow": export_marrow(marrow_network.Checkpoint.load(source), folder, precision)}
    if not (source / MANIFEST).exists():
        raise InputError(f"{source} is neither a finished checkpoint nor a bundle")
    bundle, differences = Bundle(source), {}
    if bundle.has("reports"):
        calibration = Calibration(**bundle.read_json("reports/calibration.json"))
        differences["reports"] = export_reports(restore_reports(bundle), folder, precision, calibration)
    if bundle.has("marrow"):
        differences["marrow"] = export_marrow(restore_marrow(bundle), folder, precision)
    return differences
