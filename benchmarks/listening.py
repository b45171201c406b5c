"""How fast the listener acknowledges one sender, while it codes: python -m benchmarks.listening [FILE...]"""

import itertools
import os
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import click

from benchmarks.timing import seconds
from benchmarks.workload import conclude, endless_reports, report_files
from scripts.feeds import Sender, message
from scripts.processes import Listener, wait_until

_ESCAPES = str.maketrans(
    {"\\": "\\E\\", "|": "\\F\\", "^": "\\S\\", "~": "\\R\\", "&": "\\T\\", "\n": "\\.br\\", "\r": ""}
)


@click.command()
@report_files
@click.option("--count", default=2000, show_default=True, type=click.IntRange(2), help="How many messages.")
@click.option("--folder", type=click.Path(exists=True), default=".", help="On the disk that will hold the database.")
def main(files: tuple[str, ...], count: int, folder: str) -> None:
    reports = itertools.islice(endless_reports(files), count)
    contents = [message(f"S{each.id}", each.text.translate(_ESCAPES)) for each in reports]
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        with Path(scratch, "bare").open("wb", buffering=0) as file:
            bare = [seconds(partial(_append, file.fileno(), each)) for each in contents[:200]]
        with Listener(Path(scratch, "review.db").absolute()) as listener, Sender(listener.ready().port) as sender:
            started = time.perf_counter()
            times = [seconds(partial(_send, sender, each)) for each in contents]
            wait_until(partial(_has_caught_up, listener), 3600)
            coded_seconds = time.perf_counter() - started
    median, rate = statistics.median(times), count / sum(times)
    slow = statistics.quantiles(times, n=100)[-1]
    print(f"acknowledgement: {median * 1000:.1f} ms at the median, {slow * 1000:.1f} ms at p99")
    print(f"that is {median / statistics.median(bare):.1f} times a bare append and fsync of the same bytes")
    print(f"{rate:.0f} messages a second taken in, and {count / coded_seconds:.0f} coded")
    conclude({"an acknowledgement under 20 ms": median < 0.02, "200 messages a second taken in": rate >= 200})


def _has_caught_up(listener: Listener) -> bool:
    # Asking often would slow it.
    time.sleep(0.5)
    return not listener.metric("listener_backlog")


def _append(descriptor: int, content: bytes) -> None:
    os.write(descriptor, content)
    os.fsync(descriptor)


def _send(sender: Sender, content: bytes) -> None:
    if sender.code(content) != "AA":
        raise click.ClickException("a message was refused")


if __name__ == "__main__":
    main()
