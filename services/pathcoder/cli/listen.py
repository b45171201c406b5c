"""`pathcoder listen`."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from pathcoder.api import connect, load
from pathcoder.cli import options
from pathcoder.cli.code import reportable_codes, review_threshold
from pathcoder.registry import Codes
from pathcoder.serving.logs import start_logging
from pathcoder.serving.settings import default_metrics_port

_PORT = click.IntRange(0, 65535)


@click.command(context_settings={"show_default": True})
@click.option("--mllp-port", type=_PORT, required=True, help="Where senders connect. 2575 is the usual one.")
@click.option("--host", default="127.0.0.1", help="Beyond loopback, needs TLS with client certificates.")
@options.database
@click.option("--forward", metavar="HOST:PORT", help="Pass on every message but the not_reportable ones.")
@click.option(
    "--keep-days", type=click.FloatRange(0), default=30, help="Erase undecided not_reportable messages after so long."
)
@review_threshold
@reportable_codes
@click.option("--encoding", help="The messages' encoding, whatever their MSH-18 says.")
@options.models
@options.device
@options.workers
@click.option("--server", metavar="HOST:PORT", help="Code on a running gateway instead of local models.")
@click.option("--token", help="That gateway's bearer token. Safer as PATHCODER_TOKEN.")
@click.option("--tls", is_flag=True, help="Call the gateway over TLS, trusting the public authorities.")
@click.option("--tls-ca", type=options.PEM, help="Call the gateway over TLS, trusting this authority.")
@click.option("--tls-cert", type=options.PEM, help="Serve TLS with this certificate, and show it to those it calls.")
@click.option("--tls-key", type=options.PEM, help="That certificate's key.")
@click.option("--tls-client-ca", type=options.PEM, help="Require senders' certificates from this authority.")
@click.option("--forward-tls", is_flag=True, help="Forward over TLS, trusting the public authorities.")
@click.option("--forward-ca", type=options.PEM, help="Forward over TLS, trusting this authority.")
@click.option("--forward-cert", type=options.PEM, help="The certificate to show the registry.  [default: --tls-cert]")
@click.option("--forward-key", type=options.PEM, help="That certificate's key.")
@click.option("--insecure", is_flag=True, help="Allow listening and forwarding beyond loopback without TLS.")
@click.option("--max-connections", type=click.IntRange(1), default=32, help="Connections past which more are closed.")
@click.option(
    "--idle-seconds",
    type=click.FloatRange(0, 1e6, min_open=True),
    default=600,
    help="Close a connection that brings no whole message for so long.",
)
@click.option("--metrics-port", type=_PORT, help="[default: the MLLP port + 1000]")
def listen(
    metrics_port: int | None, review_threshold: float | None, reportable_codes: Sequence[Codes], **others: Any
) -> None:
    """Take HL7 v2 results over MLLP into the review database, and code them.

    Each message is on disk before it is acknowledged. Coding and forwarding catch up after a restart or an outage.
    """
    # gRPC's core logs are not JSON, and it reads this when it is first imported.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from pathcoder.intake.listener import run_listener
    from pathcoder.intake.settings import Settings

    server = others.pop("server")
    local = options.local_options(others, server)
    connection = {name: others.pop(name) for name in ("token", "tls", "tls_ca")}
    if connection["tls"] or connection["tls_ca"]:
        connection |= {name: others[name] for name in ("tls_cert", "tls_key")}
    metrics_port = default_metrics_port(others["mllp_port"]) if metrics_port is None else metrics_port
    settings = Settings(metrics_port=metrics_port, **others)
    start_logging("listener", "info")
    with connect(server, **connection) if server else load(**local) as client:
        answer = partial(client.code_many, review_threshold=review_threshold, reportable_codes=reportable_codes)
        run_listener(settings, answer)
