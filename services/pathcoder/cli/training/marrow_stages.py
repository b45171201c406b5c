"""The stages that make the default marrow model."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from pathcoder.bundle import MANIFEST, Bundle
from pathcoder.cli.options import stacked
from pathcoder.errors import InputError
from pathcoder_export.marrow import restore_marrow
from pathcoder_training.marrow import recipes
from pathcoder_training.marrow.case_files import read_other_texts
from pathcoder_training.marrow.network import Checkpoint
from pathcoder_training.options import COUNT, FILE, FOLDER, POSITIVE, seed_option, show
from pathcoder_training.settings import Schedule, Shape

_other_texts_option = click.option(
    "--other-texts", type=FILE, multiple=True, help="JSON Lines of reports that are not about marrow."
)


def _schedule_options(steps: int, batch_size: int, learning_rate: float) -> Callable[[Any], Any]:
    """Those of a `Schedule`, with these defaults."""
    return stacked(
        click.option("--steps", type=COUNT, default=steps, show_default=True),
        click.option("--minutes", type=POSITIVE, help="End sooner if this much time has passed."),
        click.option("--batch-size", type=COUNT, default=batch_size, show_default=True, help="Cases in a step."),
        click.option("--learning-rate", type=POSITIVE, default=learning_rate, show_default=True),
        click.option("--workers", type=click.IntRange(min=0), default=0, help="Processes that make batches."),
    )


@click.command("marrow-default")
@click.option("--start", type=FOLDER, help="The bundle whose marrow model is trained further.")
@click.option("--base", help="Or else a BERT-family model name or folder.")
@click.option("--output", type=FOLDER, required=True, help="The checkpoint folder. A stopped run goes on from it.")
@click.option("--layers", type=COUNT, default=4, show_default=True, help="Keep only the first layers of --base.")
@_schedule_options(steps=4000, batch_size=128, learning_rate=2e-4)
@_other_texts_option
@seed_option
def default(
    start: Path | None,
    base: str | None,
    output: Path,
    layers: int,
    other_texts: tuple[Path, ...],
    seed: int,
    **schedule: Any,
) -> None:
    """Train the default marrow model on generated and model-written text."""
    if bool(start) == bool(base):
        raise InputError("give either --start or --base")
    model = Checkpoint.from_base(base, layers, [], seed) if base else restore_marrow(Bundle(start))
    state_file = output / "marrow.pt"
    recipes.train_default(
        model, Schedule(**schedule, checkpoint_steps=250), read_other_texts(other_texts), seed, state_file
    )
    model.save(output)
    state_file.unlink()
    show(model.history[-1])


@click.command("marrow-distil")
@click.argument("teacher", type=FOLDER)
@click.option("--output", type=FOLDER, required=True, help="The checkpoint folder. A stopped run goes on from it.")
@click.option("--layers", type=COUNT, default=4, show_default=True)
@click.option("--heads", type=COUNT, default=4, show_default=True)
@click.option("--neurons", type=COUNT, default=512, show_default=True)
@_schedule_options(steps=3700, batch_size=4, learning_rate=2.5e-4)
@_other_texts_option
@seed_option
def distil(
    teacher: Path,
    output: Path,
    layers: int,
    heads: int,
    neurons: int,
    other_texts: tuple[Path, ...],
    seed: int,
    **schedule: Any,
) -> None:
    """Make a smaller marrow model that answers as TEACHER, a bundle or a checkpoint, does."""
    shape, state_file = Shape(layers=layers, heads=heads, neurons=neurons), output / "distilling.pt"
    whole = restore_marrow(Bundle(teacher)) if (teacher / MANIFEST).exists() else Checkpoint.load(teacher)
    student = recipes.shrink_default(
        whole, shape, Schedule(**schedule), read_other_texts(other_texts), seed, state_file
    )
    student.save(output)
    state_file.unlink()
    show(student.history[-1])


@click.command("marrow-pointer")
@click.argument("checkpoint", type=FOLDER)
@_schedule_options(steps=2500, batch_size=4, learning_rate=3e-3)
@seed_option
def point(checkpoint: Path, seed: int, **schedule: Any) -> None:
    """Teach a marrow CHECKPOINT, in place, which words `--explain` should try."""
    model, state_file = Checkpoint.load(checkpoint), checkpoint / "pointing.pt"
    recipes.point_default(model, Schedule(**schedule), seed, state_file)
    model.save(checkpoint)
    state_file.unlink()


TRAIN_COMMANDS = (default, distil, point)
