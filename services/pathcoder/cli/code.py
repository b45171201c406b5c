"""`pathcoder code`."""

from functools import partial

import click

from pathcoder.api import Client
from pathcoder.cli.batch import CODING_OUTCOMES, Batch, with_batch
from pathcoder.cli.options import with_client
from pathcoder.writers import FORMATS, REGISTRY_FORMATS


@click.command()
@with_batch(FORMATS + REGISTRY_FORMATS)
@click.option("--findings", default="", metavar="A,B", help="Fill only these findings, such as laterality,grade.")
@click.option(
    "--review-threshold",
    type=click.FloatRange(0, 1),
    help="The least confidence that needs no review.  [default: the model's own]",
)
@with_client
def code(client: Client, batch: Batch, findings: str, review_threshold: float | None) -> None:
    """Code pathology reports to ICD-O-3 site and histology, with the evidence for each.

    A FILE is text, JSON Lines, HL7 v2, FHIR, CSV, TSV, xlsx, PDF or HTML, plain or .gz, or a folder of them.
    "-" is standard input.
    """
    names = findings.replace(",", " ").split()
    batch.run(partial(client.code_many, findings=names, review_threshold=review_threshold), CODING_OUTCOMES)
