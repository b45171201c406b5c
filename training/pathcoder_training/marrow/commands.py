"""The marrow model's commands. Those that start from a bundle's weights are in `pathcoder_export.marrow_commands`."""

import json
from pathlib import Path

import click

from pathcoder_training.marrow.case_files import read_other_texts
from pathcoder_training.marrow.recipes import train_default
from pathcoder_training.settings import Schedule

FILE = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
COUNT = click.IntRange(min=1)


@click.command("marrow-default")
@click.option("--base", required=True, help="A BERT-family model name or folder.")
@click.option("--output", type=FOLDER, required=True, help="The checkpoint folder to write.")
@click.option("--layers", type=COUNT, default=4, show_default=True)
@click.option("--steps", type=COUNT, default=4000, show_default=True)
@click.option("--minutes", type=click.FloatRange(min=0, min_open=True), help="End sooner if this much time has passed.")
@click.option("--batch-size", type=COUNT, default=128, show_default=True)
@click.option("--learning-rate", type=float, default=2e-4, show_default=True)
@click.option("--workers", type=click.IntRange(min=0), default=0, help="Processes that make batches.")
@click.option("--other-texts", type=FILE, multiple=True, help="JSON Lines of reports that are not about marrow.")
@click.option("--seed", type=click.IntRange(min=0), default=0)
def default(
    base: str,
    output: Path,
    layers: int,
    steps: int,
    minutes: float | None,
    batch_size: int,
    learning_rate: float,
    workers: int,
    other_texts: tuple[Path, ...],
    seed: int,
) -> None:
    """Train the default marrow model on generated and model-written text."""
    schedule = Schedule(steps, batch_size, learning_rate, minutes, checkpoint_steps=-(-steps // 8), workers=workers)
    model = train_default(base, layers, schedule, read_other_texts(other_texts), seed)
    model.save(output)
    click.echo(json.dumps(model.history[-1], indent=1))


if __name__ == "__main__":
    default()
