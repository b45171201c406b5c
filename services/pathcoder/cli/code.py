"""`pathcoder code`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from pathcoder.api import Client
from pathcoder.cli.batch import CODING_OUTCOMES, Batch, with_batch
from pathcoder.cli.options import with_client
from pathcoder.registry import Codes, read_reportable_codes
from pathcoder.writers import FORMATS, REGISTRY_FORMATS

review_threshold = click.option(
    "--review-threshold",
    type=click.FloatRange(0, 1),
    help="The least confidence that needs no review.  [default: the model's own]",
)
reportable_codes = click.option(
    "--reportable-codes",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=lambda context, option, path: read_reportable_codes(path) if path else (),
    help="A list of what your registry collects beyond SEER's.",
)


@click.command()
@with_batch(FORMATS + REGISTRY_FORMATS)
@click.option("--findings", default="", metavar="A,B", help="Fill only these findings, such as laterality,grade.")
@review_threshold
@reportable_codes
@with_client
def code(
    client: Client, batch: Batch, findings: str, review_threshold: float | None, reportable_codes: Sequence[Codes]
) -> None:
    """Code pathology reports to ICD-O-3 site and histology, with the evidence for each.

    A FILE is text, JSON Lines, HL7 v2, FHIR, CSV, TSV, xlsx, PDF or HTML, plain or .gz, or a folder of them.
    "-" is standard input.
    """
    names = findings.replace(",", " ").split()
    answer = partial(
        client.code_many, findings=names, review_threshold=review_threshold, reportable_codes=reportable_codes
    )
    batch.run(answer, CODING_OUTCOMES)
