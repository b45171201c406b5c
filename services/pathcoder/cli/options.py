"""The options that several commands share."""

from collections.abc import Callable
from functools import reduce, wraps
from pathlib import Path
from typing import Any

import click

from pathcoder.api import connect, load

Command = Callable[..., None]

PEM = click.Path(exists=True, dir_okay=False, path_type=Path)

models = click.option(
    "--models",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A model bundle to use instead of the built-in one.",
)
device = click.option(
    "--device", type=click.Choice(["cpu", "cuda"]), default="cpu", show_default=True, help="cuda needs an fp16 bundle."
)
workers = click.option("--workers", type=click.IntRange(1), help="Batches computed at once.  [default: one a core]")
database = click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    default=Path(click.get_app_dir("pathcoder"), "review.db"),
    show_default=True,
    help="The database of cases and decisions.",
)

_CONNECTION = {
    "token": click.option("--token", help="The server's bearer token. Safer as PATHCODER_TOKEN."),
    "tls": click.option("--tls", is_flag=True, help="Use TLS, trusting the public authorities."),
    "tls_ca": click.option("--tls-ca", type=PEM, help="Use TLS, trusting this authority."),
    "tls_cert": click.option("--tls-cert", type=PEM, help="This client's certificate, for mutual TLS."),
    "tls_key": click.option("--tls-key", type=PEM, help="That certificate's key."),
}
_server = click.option("--server", metavar="HOST:PORT", help="Use a running gateway instead of local models.")


def stacked(*declared: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """One decorator for several of click's, which the help lists in the order given."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(declared), command)


def local_options(options: dict[str, Any], server: str | None) -> dict[str, Any]:
    """Take out those that `load` wants."""
    local = {name: options.pop(name) for name in ("models", "device", "workers")}
    source = click.get_current_context().get_parameter_source
    for name in local if server else ():
        if source(name) == click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name} cannot be used with a server, which runs its own models.")
    return local


def with_client(command: Command) -> Command:
    """Add the options that choose local models or a server, and pass the command a `client` for them."""

    @wraps(command)
    def run(server: str | None, **options: Any) -> None:
        local = local_options(options, server)
        connection = {name: options.pop(name) for name in _CONNECTION}
        with connect(server, **connection) if server else load(**local) as client:
            command(client=client, **options)

    return stacked(models, device, workers, _server, *_CONNECTION.values())(run)
