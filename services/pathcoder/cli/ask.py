"""`pathcoder ask`."""

from functools import partial

import click

from pathcoder.api import Client
from pathcoder.cli import batch
from pathcoder.cli.options import with_client


@click.command()
@click.argument("question")
@batch.files
@batch.output_format
@with_client
def ask(client: Client, question: str, files: tuple[str, ...], output_format: str) -> None:
    """Answer QUESTION about each report's main tumour with a phrase of the report, or with no answer.

    FILE is as for `pathcoder code`.
    """
    batch.run_batch(partial(client.ask_many, question), files, output_format)
