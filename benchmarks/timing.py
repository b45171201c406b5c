"""Times work, and refuses to time work that failed."""

import subprocess
import time
from collections.abc import Callable, Iterable

import click

from pathcoder.v1.gateway_pb2 import AskQuestionResponse, CodeReportResponse, LabelSynopsisResponse
from scripts.processes import PATHCODER

Work = Callable[[], object]


def seconds(work: Work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def drain(responses: Iterable[CodeReportResponse | AskQuestionResponse | LabelSynopsisResponse]) -> None:
    for response in responses:
        if response.HasField("error"):
            raise click.ClickException(f"an input failed: {response.error.message}")


def run_command(*arguments: object) -> None:
    """`pathcoder`, in a new process."""
    ended = subprocess.run([*PATHCODER, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if ended.returncode:
        raise click.ClickException(f"pathcoder {arguments[0]} failed:\n{ended.stderr.decode(errors='replace')}")
