"""The marrow commands that train on a lab's own cases."""

import json
import statistics
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from pathcoder.bundle import Bundle
from pathcoder.cli.options import stacked
from pathcoder.errors import InputError
from pathcoder_export.marrow import export_marrow, restore_marrow
from pathcoder_export.staging import require_new, staged_bundle
from pathcoder_training.marrow import recipes
from pathcoder_training.marrow.case_files import read_cases
from pathcoder_training.marrow.network import Checkpoint
from pathcoder_training.marrow.recipes import Tuning
from pathcoder_training.options import COUNT, FILE, FOLDER, POSITIVE, models_option, seed_option, show

_training_options = stacked(
    click.argument("files", type=FILE, nargs=-1, required=True),
    models_option,
    click.option("--base", help="Start from this BERT-family name or folder instead, and learn from FILES alone."),
    click.option("--layers", type=COUNT, help="Keep only the first layers of --base."),
    click.option("--epochs", type=COUNT, default=Tuning.epochs, show_default=True),
    click.option("--learning-rate", type=POSITIVE, default=Tuning.learning_rate, show_default=True),
    seed_option,
)


@dataclass(frozen=True)
class _Start:
    models: Path | None
    base: str | None
    layers: int | None
    epochs: int
    learning_rate: float
    seed: int

    def model(self) -> Checkpoint:
        if self.layers and not self.base:
            raise InputError("--layers goes with --base")
        if self.base:
            return Checkpoint.from_base(self.base, self.layers, [], self.seed)
        return restore_marrow(Bundle(self.models))

    def tuning(self) -> Tuning:
        tuning = Tuning(epochs=self.epochs, learning_rate=self.learning_rate, seed=self.seed)
        return replace(tuning, generated_share=0) if self.base else tuning


@click.command("marrow")
@_training_options
@click.option("--output", type=FOLDER, required=True, help="The new bundle's folder.")
def fine_tune(files: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Fine-tune the marrow model on labelled FILES, and write a bundle for --models."""
    require_new(output)
    start = _Start(**options)
    cases, source, model = read_cases(files), Bundle(start.models), start.model()
    # A misspelt label would be learned as a new one, so the new ones are shown before the wait.
    if new := sorted({label for case in cases for label in case.labels} - set(model.settings.labels)):
        click.echo(f"New labels: {json.dumps(new)}", err=True)
    with staged_bundle(output, source.precision, source) as folder:
        before, after = recipes.fine_tune(model, cases, start.tuning())
        export_marrow(model, folder, source.precision)
    show({"model_version": Bundle(output).version, "before": before.summary(), "after": after.summary()})


@click.command("marrow-cross-validation")
@_training_options
@click.option("--repeats", type=click.IntRange(min=2), default=4, show_default=True)
def cross_validate(files: tuple[Path, ...], repeats: int, **options: Any) -> None:
    """Estimate what fine-tuning on labelled FILES achieves, by Monte Carlo cross-validation."""
    start = _Start(**options)
    tunings = [replace(start.tuning(), seed=start.seed + repeat) for repeat in range(repeats)]
    runs = list(recipes.cross_validate(start.model, read_cases(files), tunings))
    by_label = [{label: tally.f1 for label, tally in run.by_label.items() if tally.wanted} for run in runs]
    show(_spread([run.summary() for run in runs]) | {"f1_by_label": _spread(by_label)})


def _spread(runs: list[dict[str, float]]) -> dict[str, Any]:
    """Each figure's mean and sample standard deviation, over the runs that have it."""
    columns = {name: [run[name] for run in runs if name in run] for each in runs for name in each}
    return {
        name: {
            "mean": round(statistics.mean(values), 3),
            "sd": round(statistics.stdev(values), 3) if len(values) > 1 else None,
        }
        for name, values in columns.items()
    }


TRAIN_COMMANDS = (fine_tune,)
EVALUATE_COMMANDS = (cross_validate,)
