"""The commands that make a checkpoint quicker to serve. They need none of the exporter's libraries."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from pathcoder_training.marrow import recipes
from pathcoder_training.marrow.case_files import read_other_texts
from pathcoder_training.marrow.network import Checkpoint
from pathcoder_training.options import COUNT, FILE, FOLDER, POSITIVE, seed_option, show
from pathcoder_training.settings import Schedule, Shape

other_texts_option = click.option(
    "--other-texts", type=FILE, multiple=True, help="JSON Lines of reports that are not about marrow."
)


def schedule_options(steps: int, batch_size: int, learning_rate: float) -> Callable[[Any], Any]:
    """Those of a `Schedule`, with these defaults."""
    options = (
        click.option("--steps", type=COUNT, default=steps, show_default=True),
        click.option("--minutes", type=POSITIVE, help="End sooner if this much time has passed."),
        click.option("--batch-size", type=COUNT, default=batch_size, show_default=True, help="Cases in a step."),
        click.option("--learning-rate", type=POSITIVE, default=learning_rate, show_default=True),
        click.option("--workers", type=click.IntRange(min=0), default=0, help="Processes that make batches."),
    )
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


@click.command("marrow-distil")
@click.argument("teacher", type=FOLDER)
@click.option("--output", type=FOLDER, required=True, help="The checkpoint folder. A stopped run goes on from it.")
@click.option("--layers", type=COUNT, default=4, show_default=True)
@click.option("--heads", type=COUNT, default=4, show_default=True)
@click.option("--neurons", type=COUNT, default=512, show_default=True)
@schedule_options(steps=8000, batch_size=40, learning_rate=4e-4)
@other_texts_option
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
    """Make a smaller marrow model that answers as the checkpoint TEACHER does. Needs a GPU."""
    shape, state_file = Shape(layers=layers, heads=heads, neurons=neurons), output / "distilling.pt"
    student = recipes.shrink_default(
        Checkpoint.load(teacher), shape, Schedule(**schedule), read_other_texts(other_texts), seed, state_file
    )
    student.save(output)
    state_file.unlink()
    show(student.history[-1])


@click.command("marrow-pointer")
@click.argument("checkpoint", type=FOLDER)
@schedule_options(steps=4000, batch_size=16, learning_rate=3e-3)
@seed_option
def point(checkpoint: Path, seed: int, **schedule: Any) -> None:
    """Teach a marrow CHECKPOINT, in place, which words `--explain` should try. Needs a GPU."""
    model, state_file = Checkpoint.load(checkpoint), checkpoint / "pointing.pt"
    recipes.point_default(model, Schedule(**schedule), seed, state_file)
    model.save(checkpoint)
    state_file.unlink()


TRAIN_COMMANDS = (distil, point)
