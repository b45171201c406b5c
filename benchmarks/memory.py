"""Each service's peak memory under the heaviest loads that the limits allow, and what it keeps. For Linux."""

import json
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from http.client import HTTPConnection
from itertools import islice, repeat
from pathlib import Path
from typing import Any

import click
import grpc
import psutil

import pathcoder
from benchmarks.timing import drain
from benchmarks.workload import conclude, endless_reports
from benchmarks.wrappers import hl7_message
from pathcoder.limits import MAX_JSON_CONTAINERS, MAX_JSON_VALUES, MAX_TEXT_BYTES
from pathcoder.v1.gateway_pb2 import CodeReportRequest, Payload
from scripts.processes import HOST, Service, gateway, wait_until

_LIMIT_MEGABYTES = 1000
_STREAMS, _CALLS = 32, 64
# Given a gateway, and how long calls may take.
Load = Callable[[Service, float], None]


def megabytes(service: Service, measure: str) -> float:
    """With its helpers', less the libraries that they share with it."""

    def of(process: int, name: str) -> float:
        return int(re.findall(rf"{name}:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text())[0]) * 1024 / 1e6

    helpers = [each.pid for each in psutil.Process(service.process.pid).children()]
    return of(service.process.pid, measure) + sum(of(each, measure) - of(each, "RssFile") for each in helpers)


def punctuation(number: int) -> bytes:
    """The most tokens that a report can have."""
    return CodeReportRequest(text=f"{number} {'.,;!' * MAX_TEXT_BYTES}"[:MAX_TEXT_BYTES]).SerializeToString()


def payload(content: str) -> bytes:
    return CodeReportRequest(payload=Payload(content=content.encode(), return_text=True)).SerializeToString()


def long_messages() -> bytes:
    return payload("".join(hl7_message(str(n), f"Colon {n}: adenocarcinoma. " * 600) for n in range(1000)))


def many_values() -> bytes:
    """As many Python objects as JSON may make."""
    entries, words = [{"a": "bc"}] * (MAX_JSON_CONTAINERS - 10), ["a" * 14] * (MAX_JSON_VALUES - MAX_JSON_CONTAINERS)
    return payload(json.dumps({"resourceType": "Bundle", "entry": entries, "words": words}, separators=(",", ":")))


def many_segments() -> bytes:
    return payload(hl7_message("1", "Colon: carcinoma.") + "ZZZ|\r" * 3_000_000)


def unary_calls(messages: list[bytes], front: Service, seconds: float) -> None:
    def call(message: bytes) -> None:
        with _channel(front.address) as channel:
            method: Any = channel.unary_unary("/pathcoder.v1.Gateway/CodeReport")
            method.future(message, timeout=seconds).code()

    with ThreadPoolExecutor(len(messages)) as pool:
        list(pool.map(call, messages))


def unread_streams(message: bytes, count: int, front: Service, seconds: float) -> None:
    with ExitStack() as stack:
        for _ in range(count):
            method: Any = stack.enter_context(_channel(front.address)).stream_stream(
                "/pathcoder.v1.Gateway/CodeReports"
            )
            stack.callback(method(repeat(message)).cancel)
        time.sleep(seconds)


def http_calls(body: bytes, front: Service, seconds: float) -> None:
    def call(_: int) -> None:
        with closing(HTTPConnection(HOST, front.http_port, timeout=seconds)) as connection, suppress(OSError):
            connection.request("POST", "/v1/reports?return_text=true", body, {"Content-Type": "application/hl7-v2"})
            connection.getresponse()

    with ThreadPoolExecutor(_CALLS) as pool:
        list(pool.map(call, range(_CALLS)))


def every_place_full(message: bytes, front: Service, seconds: float) -> None:
    with ThreadPoolExecutor(1) as pool:
        pool.submit(unread_streams, message, _STREAMS, front, seconds)
        unary_calls([message] * _CALLS, front, seconds)


def _channel(address: str) -> grpc.Channel:
    """On a connection of its own, and taking in little that is not read."""
    return grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1), ("grpc.http2.bdp_probe", 0)])


@click.command(help=__doc__)
@click.option("--seconds", default=20.0, show_default=True, help="The length of each load.")
@click.option("--workers", default=16, show_default=True, help="As on a machine with so many cores.")
def main(seconds: float, workers: int) -> None:
    full = f"{_STREAMS} unread streams and {_CALLS} calls, each with 15 MB of"
    loads: dict[str, Load] = {
        f"{_CALLS} calls with 1 MB of punctuation": partial(unary_calls, list(map(punctuation, range(_CALLS)))),
        "8 unread streams of 15 MB payloads": partial(unread_streams, long_messages(), 8),
        f"{_CALLS} HTTP calls with 15 MB of HL7": partial(
            http_calls, CodeReportRequest.FromString(long_messages()).payload.content
        ),
        f"{full} reports": partial(every_place_full, long_messages()),
        f"{full} small JSON values": partial(every_place_full, many_values()),
        f"{full} empty HL7 segments": partial(every_place_full, many_segments()),
    }
    checks = {}
    for name, load in loads.items():
        with (
            Service("extractor", "--workers", workers) as extractor,
            Service("coder") as coder,
            gateway("--workers", workers, extractor=[extractor], coder=[coder]) as front,
        ):
            with pathcoder.connect(front.ready().address) as client:
                # Helpers start during this.
                drain(client.code_many(islice(endless_reports(()), 300)))
            load(front, seconds)
            services = {"gateway": front, "extractor": extractor, "coder": coder}
            for service in services.values():
                wait_until(partial(_is_quiet, service))
            time.sleep(3)
            for label, service in services.items():
                peak, kept = megabytes(service, "VmHWM"), megabytes(service, "VmRSS")
                checks[f"{name}: the {label} peaks at {peak:.0f} MB, and keeps {kept:.0f}"] = peak < _LIMIT_MEGABYTES
    conclude(checks)


def _is_quiet(service: Service) -> bool:
    return not service.metric("calls_in_flight")


if __name__ == "__main__":
    main()
