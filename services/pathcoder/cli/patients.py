"""`pathcoder patients`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import click

from pathcoder.api import Client
from pathcoder.cli.batch import CODING_OUTCOMES, Batch, conclude, with_batch
from pathcoder.cli.code import reportable_codes, review_threshold
from pathcoder.cli.options import with_client
from pathcoder.dates import iso_date
from pathcoder.patients import Abstract, Overruling, link
from pathcoder.registry import Codes
from pathcoder.reports.specimen_year import rejudge
from pathcoder.v1.gateway_pb2 import CodeReportResponse
from pathcoder.writers import FORMATS, REGISTRY_FORMATS, abstract_format_named
from pathcoder.writers.results import Result, outcome


@click.command()
@with_batch(FORMATS + REGISTRY_FORMATS, streams=False)
@click.option(
    "--db",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Also take the reports of this review database, as its reviewers decided them.",
)
@review_threshold
@reportable_codes
@with_client
def patients(
    client: Client, batch: Batch, db: Path | None, review_threshold: float | None, reportable_codes: Sequence[Codes]
) -> None:
    """Link reports into patients, and their tumours into the primaries that a registry counts.

    A FILE is anything that `pathcoder code` reads. Reports are linked by record number and facility.
    """
    if not batch.files and not db:
        raise click.UsageError("Name a FILE, or a review database with --db.")
    batch.protect(*[str(db)] * bool(db))
    answer = partial(client.code_many, review_threshold=review_threshold, reportable_codes=reportable_codes)
    outcomes: Counter[str] = Counter()
    found: Counter[str] = Counter()

    stored, overrulings = _stored(db, reportable_codes) if db else (iter(()), [])

    with batch.opened() as output:

        def results() -> Iterator[Result]:
            for source in (stored, batch.results(answer, output)):
                for record, response in source:
                    outcomes[outcome(response)] += 1
                    yield record, response
            if not outcomes:
                conclude(outcomes, CODING_OUTCOMES)

        def counted(abstract: Abstract) -> Abstract:
            found.update(patients=1, primaries=len(abstract.primaries), review=abstract.needs_review)
            return abstract

        abstracts = map(counted, link(results(), overrulings))
        output.write_whole(abstract_format_named(batch.output_format).pieces(abstracts))
    click.echo("Patients: {patients:,}. Primaries: {primaries:,}. To review: {review:,}.".format_map(found), err=True)
    conclude(outcomes, CODING_OUTCOMES)


def _stored(path: Path, also: Sequence[Codes]) -> tuple[Iterator[Result], list[Overruling]]:
    from pathcoder.store.database import Database
    from pathcoder.store.patients import Patients
    from pathcoder.store.store import Store

    store = Store(Database(path))

    def results() -> Iterator[Result]:
        for case in store.cases("report", decided=False):
            if isinstance(case.said, CodeReportResponse) and also:
                rejudge(case.said, iso_date(case.record.collection_date), also)
            yield case.result
        yield from (case.result for case in store.cases("report", decided=True))

    return results(), Patients(store).overrulings()
