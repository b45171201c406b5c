"""`pathcoder ask`."""

from functools import partial

import click

from pathcoder.api import Client
from pathcoder.cli.batch import Batch, with_batch
from pathcoder.cli.options import with_client


@click.command()
@click.argument("question")
@with_batch()
@with_client
def ask(client: Client, question: str, batch: Batch) -> None:
    """Answer QUESTION about each report's main tumour with a phrase of the report, or with no answer.

    FILE is as for `pathcoder code`.
    """
    batch.run(partial(client.ask_many, question), ("answered", "no answer", "failed"))
