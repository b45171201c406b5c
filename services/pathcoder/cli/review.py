"""`pathcoder review`."""

import getpass
import logging
import signal
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click
from waitress.server import create_server

from pathcoder.api import Client
from pathcoder.bundle import Bundle
from pathcoder.cli.batch import date_order, encoding, id_column, text_columns
from pathcoder.cli.options import database, with_client
from pathcoder.readers import read
from pathcoder.readers.source import Options
from pathcoder.review.app import Review
from pathcoder.review.catalogue import Catalogue
from pathcoder.review.export import EXPORT_FORMATS, export
from pathcoder.review.guard import Guard
from pathcoder.review.loading import MAX_UPLOAD_BYTES
from pathcoder.store.answer import KINDS, Kind
from pathcoder.store.database import Database
from pathcoder.store.store import Store
from pathcoder.writers.table import printable

_HOST = "127.0.0.1"


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, allow_dash=True), metavar="[FILE...]")
@click.option("--synopses", is_flag=True, help="The files, or the cases to export, are marrow synopses.")
@database
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any that is free]")
@click.option("--reviewer", help="The name to record with each decision.  [default: your login]")
@click.option("--recode", is_flag=True, help="Give the open cases the current model's answers.")
@click.option(
    "--export",
    "export_format",
    type=click.Choice(EXPORT_FORMATS["report"]),
    help="Print the reviewed cases in this format, and stop.",
)
@encoding
@text_columns
@id_column
@date_order
@with_client
def review(
    client: Client,
    files: tuple[str, ...],
    synopses: bool,
    db: Path,
    port: int,
    reviewer: str | None,
    recode: bool,
    export_format: str | None,
    **reading: Any,
) -> None:
    """Serve a page on which to confirm or correct the answers, and print its address.

    FILE is as for `pathcoder code`. Its cases are added to the database while the page is in use.
    """
    kind: Kind = "synopsis" if synopses else "report"
    if export_format:
        if files or recode:
            raise click.UsageError("--export only prints what has been reviewed; give it no FILE or --recode.")
        sys.stdout.buffer.writelines(each.encode() for each in export(Store(Database(db)), kind, export_format))
        return
    # A wrong encoding is refused now, not in the background.
    Options(**reading)
    catalogue = Catalogue(Bundle(click.get_current_context().params["models"]))
    page = Review(Store(Database(db, create=True)), client, catalogue, reviewer or getpass.getuser(), _tell)
    guard = Guard(page.app)
    # It would warn each time that a request waits for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server: Any = create_server(guard, host=_HOST, port=port, threads=8, max_request_body_size=2 * MAX_UPLOAD_BYTES)
    except OSError as error:
        raise click.ClickException(f"port {port} cannot be used: {error.strerror}") from error
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(page.loader), closing(server):
        for each in KINDS if recode else ():
            page.loader.start_again(each)
        if files:
            title = files[0] if len(files) == 1 else f"{len(files)} files"
            page.loader.start(kind, title, (record for record in read(*files, **reading)))
        _tell(f"Cases and decisions are kept in {db}. Open this address, and press Ctrl+C to stop:")
        click.echo(f"http://{_HOST}:{server.effective_port}/{guard.token}/{'?kind=synopsis' if synopses else ''}")
        server.run()


def _tell(message: str) -> None:
    click.echo(printable(message), err=True)
