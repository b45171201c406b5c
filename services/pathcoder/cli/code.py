"""`pathcoder code`."""

from functools import partial

import click

from pathcoder.api import Client
from pathcoder.cli import batch
from pathcoder.cli.options import with_client


@click.command()
@batch.files
@batch.output_format
@click.option("--findings", default="", metavar="A,B", help="Fill only these findings, such as laterality,grade.")
@click.option(
    "--review-threshold",
    type=click.FloatRange(0, 1),
    help="The least confidence that needs no review.  [default: the model's own]",
)
@with_client
def code(
    client: Client, files: tuple[str, ...], output_format: str, findings: str, review_threshold: float | None
) -> None:
    """Code pathology reports to ICD-O-3 site and histology, with the evidence for each.

    A FILE is one report as text, or JSON Lines with `id` and `text`, plain or .gz. "-" is standard input.
    """
    names = findings.replace(",", " ").split()
    batch.run_batch(partial(client.code_many, findings=names, review_threshold=review_threshold), files, output_format)
