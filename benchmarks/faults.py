"""Streams reports while Redis and each model service are killed in turn. None may be lost, and memory must be flat."""

import itertools
import threading
import time
from contextlib import ExitStack

import click
import psutil

from benchmarks.workload import conclude, endless_reports, report_files
from pathcoder import connect, load, paired
from pathcoder.v1.gateway_pb2 import CodeReportResponse
from scripts.processes import Process, Redis, Service, gateway

_CHECKED_EVERY = 100
_DOWN_SECONDS = 2.0
# What a process may grow by over the last half of the run.
_FLAT = 1.1


def _megabytes(processes: dict[str, Process]) -> dict[str, float]:
    pids = {"client": None} | {name: each.process.pid for name, each in processes.items()}
    return {name: psutil.Process(pid).memory_info().rss / 1e6 for name, pid in pids.items()}


@click.command(help=__doc__)
@report_files
@click.option("--count", default=50_000, show_default=True, type=click.IntRange(10), help="Reports to stream.")
def main(files: tuple[str, ...], count: int) -> None:
    with ExitStack() as stack:
        redis = stack.enter_context(Redis())
        models = {name: stack.enter_context(Service(name)) for name in ("extractor", "coder", "aspirate")}
        front = gateway("--redis", redis.ready().url, env=None, **{name: [each] for name, each in models.items()})
        client = stack.enter_context(connect(stack.enter_context(front).ready().address))
        # All the kills come in the first half, so that a restart cannot hide a leak in the second.
        victims: dict[int, Process] = dict(enumerate([redis, *models.values()], 1))
        restarts, memory, sample = [], [], []
        received = misplaced = failed = 0
        started = time.perf_counter()
        for record, response in paired(client.code_many, itertools.islice(endless_reports(files), count)):
            misplaced += response.id != str(received)
            failed += response.HasField("error")
            if received % _CHECKED_EVERY == 0:
                sample.append((record, response.SerializeToString()))
            received += 1
            tenth, rest = divmod(received, count // 10)
            if rest == 0 and tenth in victims:
                victims[tenth].kill()
                restarts.append(threading.Timer(_DOWN_SECONDS, victims[tenth].start))
                restarts[-1].start()
            elif rest == 0:
                for restart in restarts:
                    restart.join()
                memory.append(_megabytes({"gateway": front, **{name: each.ready() for name, each in models.items()}}))
                print(f"{received:>7,} reports, MB:", {name: round(size) for name, size in memory[-1].items()})
        print(f"{received / (time.perf_counter() - started):.0f} reports/s, the outages included")
    with load() as local:
        different = sum(local.code(record) != CodeReportResponse.FromString(given) for record, given in sample)
    growth = max(memory[-1][name] / memory[0][name] for name in memory[0])
    conclude(
        {
            f"{received:,} results for {count:,} reports, {misplaced} out of place": received == count
            and not misplaced,
            f"{failed} errors, and {different} of the sample differ from the library's": not failed and not different,
            f"over the last half, no process grew by more than {growth - 1:.1%} (at most 10%)": growth <= _FLAT,
        }
    )


if __name__ == "__main__":
    main()
