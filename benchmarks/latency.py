"""What one caller waits for, and what the services take to start and to hold."""

import statistics
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click
import psutil

from benchmarks.timing import run_command, seconds
from pathcoder import Client, Record, connect
from scripts.processes import Redis, Service

# A hundred of these stay under the limit of a report's size.
_LONGEST_REPEATED = 8000


def unary_milliseconds(client: Client, records: Sequence[Record]) -> list[float]:
    return [1000 * seconds(partial(client.code, each)) for each in records]


def cache_hit_milliseconds(records: Sequence[Record]) -> float:
    """The median, from the caller through the gateway to a real Redis and back."""
    with (
        Redis() as redis,
        Service("", "--redis", redis.ready().url) as services,
        connect(services.ready().address) as client,
    ):
        unary_milliseconds(client, records)
        found = unary_milliseconds(client, [*records] * 5)
        hits = services.metric("cache_lookups_total", result="hit")
    if hits < 0.9 * len(found):
        raise click.ClickException(f"only {hits:.0f} of {len(found)} repeated calls came from the cache")
    return statistics.median(found)


def cold_start_seconds(record: Record, rounds: int) -> float:
    """Of `pathcoder code` on one report. The process is new, but its files are in the system's cache."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.txt")
        path.write_text(record.text, encoding="utf-8")
        return statistics.median(seconds(partial(run_command, "code", path)) for _ in range(rounds))


def ready_seconds(rounds: int) -> float:
    """From starting `pathcoder serve` until all four services are ready."""
    found = []
    for _ in range(rounds):
        started = time.perf_counter()
        with Service("") as services:
            services.ready()
            found.append(time.perf_counter() - started)
    return statistics.median(found)


def megabytes(services: Service) -> float:
    """Resident, with the supervisor's. A page that they share counts for each."""
    supervisor = psutil.Process(services.process.pid)
    return sum(each.memory_info().rss for each in (supervisor, *supervisor.children())) / 1e6


def tenfold_cost(client: Client, records: Sequence[Record], rounds: int) -> float:
    """The most that the time grows from a report to ten copies of it, or from ten to a hundred."""
    growths = []
    for record in records:
        texts = ["\n".join([record.text[:_LONGEST_REPEATED]] * copies) for copies in (1, 10, 100)]
        one, ten, hundred = (
            statistics.median(seconds(partial(client.code, text)) for _ in range(rounds)) for text in texts
        )
        growths += [ten / one, hundred / ten]
    return max(growths)
