"""`pathcoder serve`."""

import logging
import os
import sys
from collections.abc import Callable
from typing import Any

import click

from pathcoder.cli import options
from pathcoder.errors import PathcoderError
from pathcoder.serving.logs import start_logging
from pathcoder.serving.settings import GATEWAY, SERVICES, Settings, default_metrics_port, default_port

_PORT = click.IntRange(0, 65535)
_COUNT = click.IntRange(1)


def _backend(name: str) -> Callable[[options.Command], options.Command]:
    return click.option(
        f"--{name}",
        metavar="HOST:PORT,...",
        default=f"127.0.0.1:{default_port(name)}",
        help=f"For a gateway alone: the {name}'s replicas, or none.",
    )


@click.command(context_settings={"show_default": True})
@click.argument("service", type=click.Choice(SERVICES), required=False)
@click.option("--host", default="127.0.0.1", help="Beyond loopback, needs TLS and a token or client certificates.")
@click.option("--port", type=_PORT, help="0 takes any free one.  [default: 50051 to 50054, by service]")
@click.option("--metrics-port", type=_PORT, help="With all services, the first of four.  [default: port + 1000]")
@click.option("--health-port", type=_PORT, help="Also answer health checks here, without TLS, for probes.")
@click.option("--http-port", type=_PORT, help="Also serve the gateway over HTTP here, with the same TLS and token.")
@options.models
@options.device
@options.workers
@click.option("--redis", metavar="URL", help="Cache results in Redis, not in the gateway. Safer as PATHCODER_REDIS.")
@click.option("--no-cache", is_flag=True, help="Cache nothing.")
@click.option("--cache-seconds", type=_COUNT, default=86400, help="How long a result is kept.")
@_backend("extractor")
@_backend("coder")
@_backend("aspirate")
@click.option("--queue-size", type=_COUNT, default=64, help="Calls in flight past which more are refused.")
@click.option("--max-streams", type=_COUNT, default=32, help="Open streams past which more are refused.")
@click.option("--stream-window", type=_COUNT, default=96, help="Inputs of one stream that are computed at once.")
@click.option(
    "--idle-seconds", type=click.FloatRange(0), default=5, help="A call idle for so long gives way to those that wait."
)
@click.option("--drain-seconds", type=click.FloatRange(0), default=20, help="How long calls may go on after SIGTERM.")
@click.option("--tls-cert", type=options.PEM, help="Serve TLS with this certificate.")
@click.option("--tls-key", type=options.PEM, help="That certificate's key.")
@click.option("--tls-client-ca", type=options.PEM, help="Require client certificates from this authority.")
@click.option("--token", help="Require this bearer token, or one of several with commas. Safer as PATHCODER_TOKEN.")
@click.option("--backend-ca", type=options.PEM, help="For a gateway alone: call the models over TLS, trusting this.")
@click.option("--backend-token", help="For a gateway alone: the model services' token.")
@click.option("--insecure", is_flag=True, help="Allow listening beyond loopback without TLS and a check of callers.")
@click.option(
    "--log-level", type=click.Choice(["info", "warning", "error"]), default="info", help="info logs each call."
)
@click.option("--supervised", is_flag=True, hidden=True)
def serve(service: str | None, port: int | None, metrics_port: int | None, **others: Any) -> None:
    """Start all four gRPC services, or the one that is named.

    On Ctrl-C or SIGTERM, they finish the calls in flight and stop.
    """
    port = default_port(service or GATEWAY) if port is None else port
    settings = Settings(
        port=port, metrics_port=default_metrics_port(port) if metrics_port is None else metrics_port, **others
    )
    start_logging(service or "supervisor", settings.log_level)
    # gRPC's core logs are not JSON, and it reads this when it is first imported.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from pathcoder.serving.security import check_security
    from pathcoder.serving.server import run_service
    from pathcoder.serving.supervisor import supervise

    try:
        check_security(settings)
        if service:
            run_service(service, settings)
        else:
            supervise(settings)
    except PathcoderError as error:
        logging.getLogger(__name__).error("%s", error)
        sys.exit(1)
