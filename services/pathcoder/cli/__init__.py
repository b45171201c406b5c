"""The `pathcoder` command. Each subcommand is imported only when it is used."""

import errno
import io
import os
import sys
from pkgutil import resolve_name
from typing import Any, NamedTuple

import click

from pathcoder import __version__
from pathcoder.errors import PathcoderError


class _Mount(NamedTuple):
    command: str
    summary: str
    # The extra that it needs, if any.
    extra: str = ""


_COMMANDS = {
    "code": _Mount("pathcoder.cli.code:code", "Code pathology reports to ICD-O-3."),
    "patients": _Mount("pathcoder.cli.patients:patients", "Link reports into patients and their primaries."),
    "ask": _Mount("pathcoder.cli.ask:ask", "Answer a question about each report."),
    "aspirate": _Mount("pathcoder.cli.aspirate:aspirate", "Label bone-marrow aspirate synopses."),
    "archive": _Mount("pathcoder.cli.archive:archive", "Code a large archive on a Ray cluster.", "ray"),
    "serve": _Mount("pathcoder.cli.serve:serve", "Start the gRPC services."),
    "listen": _Mount("pathcoder.cli.listen:listen", "Take a live HL7 feed over MLLP."),
    "review": _Mount("pathcoder.cli.review:review", "Confirm or correct the answers in a browser."),
    "train": _Mount("pathcoder.cli.training:train", "Train models.", "train"),
    "evaluate": _Mount("pathcoder.cli.training:evaluate", "Score models on labelled data.", "train"),
    "export": _Mount("pathcoder.cli.training:export", "Turn trained models into a bundle.", "train"),
}


# A full disk, quota or pipe.
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EAGAIN)


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **kwargs)
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            # Python would try once more as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(f"Error: {error.filename or 'the output'} cannot be written: {error.strerror}")

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        mount = _COMMANDS.get(cmd_name)
        if mount is None:
            return None
        ctx.meta["pathcoder.command"] = cmd_name
        if mount.extra != "train":
            # Inference runs one input a core, and these libraries' own threads would only compete with it.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
            os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        command: click.Command = resolve_name(mount.command)
        _add_variables(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, mount.summary) for name, mount in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PathcoderError as error:
            raise click.ClickException(str(error)) from error
        except ModuleNotFoundError as error:
            name = ctx.meta["pathcoder.command"]
            if not (extra := _COMMANDS[name].extra):
                raise
            raise click.ClickException(
                f"`pathcoder {name}` needs {error.name}, from the {extra} extra. "
                f'In a clone of pathcoder, run: pip install ".[{extra}]"'
            ) from error


def _add_variables(command: click.Command) -> None:
    """Let PATHCODER_SOME_NAME stand for each option --some-name."""
    for option in command.params:
        if isinstance(option, click.Option) and option.envvar is None:
            option.envvar = "PATHCODER_" + max(option.opts, key=len).lstrip("-").replace("-", "_").upper()
    if isinstance(command, click.Group):
        for each in command.commands.values():
            _add_variables(each)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="pathcoder")
def main() -> None:
    """Code pathology reports to ICD-O-3, and label bone-marrow aspirate synopses.

    Every option is also a variable: --metrics-port is PATHCODER_METRICS_PORT.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A character that the terminal's encoding lacks must not end a run.
        sys.stdout.reconfigure(errors="backslashreplace")
