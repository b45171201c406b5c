"""`pathcoder aspirate`."""

from collections.abc import Iterable, Iterator

import click

from pathcoder.api import Client
from pathcoder.cli.batch import Batch, with_batch
from pathcoder.cli.options import with_client
from pathcoder.marrow.flow import DEFAULT_ORDERS, MAX_ORDERS
from pathcoder.marrow.similar import CaseIndex
from pathcoder.readers import Record
from pathcoder.v1.gateway_pb2 import LabelSynopsisResponse
from pathcoder.writers.table import printable


@click.command()
@with_batch()
@click.option(
    "--orders",
    type=click.IntRange(1, MAX_ORDERS),
    help=f"How many orders of the fields to score.  [default: 1, or {DEFAULT_ORDERS} where a label is in doubt]",
)
@click.option("--explain", is_flag=True, help="Say which words drove each label. This is slower.")
@click.option("--embed", is_flag=True, help="Add each synopsis's embedding to the JSON Lines.")
@click.option("--similar-in", metavar="FILE", help="Find the most similar cases in this file of your own synopses.")
@click.option("--similar-count", type=click.IntRange(1), default=3, show_default=True, help="How many to find.")
@with_client
def aspirate(
    client: Client,
    batch: Batch,
    orders: int | None,
    explain: bool,
    embed: bool,
    similar_in: str | None,
    similar_count: int,
) -> None:
    """Label bone-marrow aspirate synopses, and read their counts.

    FILE is as for `pathcoder code`.
    """
    cases = None
    if similar_in:
        batch.protect(similar_in)
        cases = CaseIndex(_warning_of_failures(client.label_many(batch.read(similar_in), embed=True)))

    def answer(records: Iterable[Record]) -> Iterator[LabelSynopsisResponse]:
        for response in client.label_many(
            records, order_count=orders or 0, explain=explain, embed=embed or bool(cases)
        ):
            if cases and not response.HasField("error"):
                for match in cases.nearest(response, similar_count):
                    response.similar_cases.add(id=match.id, similarity=match.similarity, labels=match.labels)
            if not embed:
                response.ClearField("embedding")
            yield response

    batch.run(answer, ("labelled", "to review", "failed"))


def _warning_of_failures(responses: Iterable[LabelSynopsisResponse]) -> Iterator[LabelSynopsisResponse]:
    for response in responses:
        if response.HasField("error"):
            click.echo(printable(f"Left out of the search: {response.id}: {response.error.message}"), err=True)
        yield response
