"""The arguments and options that the training commands share."""

import json
from pathlib import Path

import click

FILE = click.Path(exists=True, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
COUNT = click.IntRange(min=1)
POSITIVE = click.FloatRange(min=0, min_open=True)

models_option = click.option(
    "--models", type=FOLDER, envvar="PATHCODER_MODELS", help="A bundle other than the default."
)
seed_option = click.option("--seed", type=click.IntRange(min=0), default=0)


def show(figures: object) -> None:
    click.echo(json.dumps(figures, indent=1))
