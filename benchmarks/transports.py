"""HTTP beside unary gRPC, on the same gateway and reports. They take turns, so that a drift in speed costs both."""

import json
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from http.client import HTTPConnection

import click

from benchmarks.workload import conclude, endless_reports, report_files
from pathcoder import Record, connect
from scripts.processes import HOST, Service

Caller = Callable[[Record], object]
Transport = Callable[[Service], AbstractContextManager[Caller]]


@contextmanager
def over_grpc(services: Service) -> Iterator[Caller]:
    with connect(services.address, retry_seconds=0) as client:
        yield client.code


@contextmanager
def over_http(services: Service) -> Iterator[Caller]:
    def code(record: Record) -> object:
        body = json.dumps({"id": record.id, "text": record.text}).encode()
        connection.request("POST", "/v1/reports", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        if response.status != 200:
            raise click.ClickException(f"a call failed with HTTP {response.status}")
        return json.load(response)

    with closing(HTTPConnection(HOST, services.http_port)) as connection:
        yield code


def rate(transport: Transport, services: Service, reports: Iterator[Record], callers: int, seconds: float) -> float:
    """Calls a second, where each caller keeps a connection and awaits each answer."""

    def keep_calling(_: int) -> int:
        count = 0
        with transport(services) as code:
            while time.perf_counter() < started + seconds:
                code(next(reports))
                count += 1
        return count

    started = time.perf_counter()
    with ThreadPoolExecutor(callers) as pool:
        return sum(pool.map(keep_calling, range(callers))) / (time.perf_counter() - started)


@click.command(help=__doc__)
@report_files
@click.option("--seconds", default=5.0, show_default=True, help="The length of each turn.")
@click.option("--rounds", default=3, show_default=True)
def main(files: tuple[str, ...], seconds: float, rounds: int) -> None:
    reports, checks = endless_reports(files), {}
    with Service("", "--no-cache") as services:
        rate(over_grpc, services.ready(), reports, 2, min(seconds, 1))
        for callers in (1, 8):
            turns = [
                [rate(each, services, reports, callers, seconds) for each in (over_grpc, over_http)]
                for _ in range(rounds)
            ]
            grpc, http = map(statistics.median, zip(*turns, strict=True))
            rates = f"{callers} at once: {http:.0f} calls/s over HTTP and {grpc:.0f} over gRPC"
            checks[f"{rates}, a ratio of {http / grpc:.2f} (at least 0.80)"] = http >= 0.8 * grpc
    conclude(checks)


if __name__ == "__main__":
    main()
