"""Overload, unary latency beside a batch stream, and the cost of a sick Redis. Each is a comparison within one run."""

import itertools
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import click
import grpc
import numpy as np

from benchmarks.workload import conclude, endless_reports, report_files
from pathcoder import Client, Record, connect
from pathcoder.v1.gateway_pb2 import CodeReportRequest
from scripts.processes import Redis, Service, wait_until

_CALLERS = 8


def latencies(client: Client, reports: Iterator[Record], seconds: float, pause: float = 0.0) -> list[float]:
    """Of one call after another, in milliseconds."""
    found, end = [], time.perf_counter() + seconds
    while (started := time.perf_counter()) < end:
        client.code(next(reports))
        found.append(1000 * (time.perf_counter() - started))
        time.sleep(pause)
    return found


def peak_rate(client: Client, reports: Iterator[Record], seconds: float) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(_CALLERS) as pool:
        answered = sum(pool.map(lambda _: len(latencies(client, reports, seconds)), range(_CALLERS)))
    return answered / (time.perf_counter() - started)


def offer(address: str, reports: Iterator[Record], rate: float, seconds: float) -> dict[str, float]:
    """Send at a fixed rate whatever comes back, with no retries. Returns the calls that end a second, by status."""
    statuses: Counter[str] = Counter()
    # gRPC cancels a call that nothing refers to.
    open_calls: set[Any] = set()

    def note(call: Any) -> None:
        statuses[call.code().name] += 1
        open_calls.discard(call)

    with grpc.insecure_channel(address) as channel:
        method: Any = channel.unary_unary("/pathcoder.v1.Gateway/CodeReport", CodeReportRequest.SerializeToString)
        started = time.perf_counter()
        for sent in range(round(rate * seconds)):
            time.sleep(max(0, started + sent / rate - time.perf_counter()))
            open_calls.add(call := method.future(CodeReportRequest(text=next(reports).text), timeout=30))
            call.add_done_callback(note)
        wait_until(lambda: not open_calls)
        elapsed = time.perf_counter() - started
    return {status: count / elapsed for status, count in statuses.items()}


def beside_stream(client: Client, reports: Iterator[Record], seconds: float) -> tuple[list[float], float]:
    """Unary latencies while a stream saturates the services, and that stream's rate."""
    done = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        started = time.perf_counter()
        batch = itertools.takewhile(lambda _: not done.is_set(), reports)
        streamed = pool.submit(lambda: sum(1 for _ in client.code_many(batch)))
        time.sleep(0.5)
        try:
            found = latencies(client, reports, seconds, pause=0.05)
        finally:
            done.set()
        return found, streamed.result() / (time.perf_counter() - started)


def redis_delays(seconds: float) -> dict[str, float]:
    """How much slower than the healthy median the slowest call is. A short report keeps the model's noise out."""
    reports = (Record(str(n), f"Colon, biopsy {n}: adenocarcinoma.") for n in itertools.count())
    with Redis() as redis, Service("", "--redis", redis.ready().url) as services:
        with connect(services.ready().address) as client:
            usual = float(np.median(latencies(client, reports, seconds)))
            redis.process.send_signal(signal.SIGSTOP)
            hung = max(latencies(client, reports, seconds))
            redis.kill()
            down = max(latencies(client, reports, seconds))
        return {"hung": hung - usual, "down": down - usual}


@click.command(help=__doc__)
@report_files
@click.option("--seconds", default=30.0, show_default=True, help="The length of each phase.")
def main(files: tuple[str, ...], seconds: float) -> None:
    reports = endless_reports(files)
    with Service("", "--no-cache") as services, connect(services.ready().address) as client:
        latencies(client, reports, 1)
        idle = np.percentile(latencies(client, reports, seconds, pause=0.05), 95)
        under_stream, stream_rate = beside_stream(client, reports, seconds)
        peak = peak_rate(client, reports, seconds)
        rates = offer(services.address, reports, 4 * peak, seconds)
    busy, kept = np.percentile(under_stream, 95), rates.get("OK", 0) / peak
    print(f"peak {peak:.0f} unary calls/s; offered {4 * peak:.0f}/s:", {name: round(n) for name, n in rates.items()})
    print(f"unary p95: {idle:.1f} ms idle, {busy:.1f} ms beside a stream of {stream_rate:.0f} reports/s")
    checks = {
        f"at four times capacity, throughput is {kept:.2f} of the peak (at least 0.80)": kept >= 0.8,
        "every call is answered or refused as overload": set(rates) <= {"OK", "RESOURCE_EXHAUSTED"},
        f"beside a stream, unary p95 is {busy / idle:.1f} times idle (at most 3)": bool(busy <= 3 * idle),
    }
    for state, delay in redis_delays(min(seconds, 5)).items():
        checks[f"with Redis {state}, the slowest call is {delay:.0f} ms slower (under 50)"] = delay < 50
    conclude(checks)


if __name__ == "__main__":
    main()
