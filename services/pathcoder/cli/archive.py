"""`pathcoder archive`."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from unittest import mock

import click

from pathcoder.bundle import Bundle
from pathcoder.cli import batch, code, options
from pathcoder.errors import InputError, UnavailableError
from pathcoder.readers.source import Options
from pathcoder.registry import Codes


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(exists=True))
@click.option(
    "-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path), help="A new or empty folder."
)
@click.option("--ray-address", metavar="ADDRESS", help='A cluster to join, or "auto".  [default: start one here]')
@batch.encoding
@batch.text_columns
@batch.id_column
@batch.date_order
@code.reportable_codes
@options.models
@options.workers
def archive(
    files: tuple[str, ...],
    output: Path,
    ray_address: str | None,
    encoding: str | None,
    text_columns: tuple[str, ...],
    id_column: str | None,
    date_order: str | None,
    reportable_codes: Sequence[Codes],
    models: Path | None,
    workers: int | None,
) -> None:
    """Code an archive with Ray Data, into a folder of JSON Lines files.

    A FILE is Parquet, anything that `pathcoder code` reads, or a folder of them. Every node must see the files, the
    output folder and the models at the same paths.
    """
    reading = Options(encoding, text_columns, id_column, date_order)
    # A fault is clearer here than from a worker.
    Bundle(models)
    try:
        output.mkdir(parents=True, exist_ok=True)
        if any(output.iterdir()):
            raise InputError(f"{output} is not empty; two jobs' results must not be mixed")
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror}") from error
    with redirect_stdout(sys.stderr), _cluster(ray_address, workers):
        from pathcoder.archive import code_archive

        tally = code_archive(files, output, reading, models, workers, reportable_codes)
    batch.conclude(tally, batch.CODING_OUTCOMES)


@contextmanager
def _cluster(address: str | None, workers: int | None) -> Iterator[None]:
    """Join the cluster at `address`, or start one that talks to nothing outside this machine."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if not address:
        # Despite its name, this is Ray's switch for using the loopback address only. It is read on import.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    try:
        # Even with the dashboard and statistics off, a new cluster's API server queries cloud metadata addresses.
        # Ray has no option to leave it out.
        with mock.patch("ray._private.node.Node.start_api_server"):
            ray.init(address or "local", num_cpus=None if address else workers, include_dashboard=False)
    except ConnectionError as error:
        raise UnavailableError(f"no Ray cluster answers at {address}") from error
    try:
        yield
    finally:
        ray.shutdown()
