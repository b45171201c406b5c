"""Compares an fp16 bundle on the GPU with the same bundle on the CPU, and with the built-in int8 bundle."""

import itertools
import operator
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import click

from benchmarks.timing import drain
from benchmarks.workload import EXAMPLES, conclude, endless_reports, report_files
from pathcoder import Client, PathcoderError, Record, load, read
from pathcoder.graph import Device
from pathcoder.serving.machine import usable_cores
from pathcoder.v1.gateway_pb2 import CodeReportResponse, LabelSynopsisResponse

# The two devices round differently, so a close call may fall either way.
_AGREEMENT = 0.98
# Reports a second, for an H100 with 16 cores.
_CORES, _ON_CPUS, _ON_GPU = 16, 700, 2000
_ALL_FINDINGS = "reports, all findings"


def _codes(response: CodeReportResponse) -> object:
    return [(each.site.candidates[0].code, each.histology.candidates[0].code) for each in response.tumors]


def _labels(response: LabelSynopsisResponse) -> object:
    return sorted(label.name for label in response.labels)


def _synopses() -> Iterator[Record]:
    return itertools.cycle(read(EXAMPLES / "synopses.jsonl"))


def _outcomes(client: Client, files: Sequence[str], count: int) -> dict[str, list[object]]:
    coded = list(client.code_many(itertools.islice(endless_reports(files), count)))
    labelled = list(client.label_many(itertools.islice(_synopses(), count)))
    drain([*coded, *labelled])
    return {"reports": list(map(_codes, coded)), "synopses": list(map(_labels, labelled))}


def _count_within(responses: Iterable[Any], seconds: float) -> int:
    deadline, count = time.perf_counter() + seconds, 0
    for response in responses:
        drain([response])
        count += 1
        if time.perf_counter() > deadline:
            break
    return count


def _rates(client: Client, where: str, files: Sequence[str], seconds: float) -> dict[str, float]:
    """Each from the middle of an endless stream, once the helpers have started and the batches are full."""
    streams: dict[str, tuple[Callable[[], Iterator[Any]], float]] = {
        _ALL_FINDINGS: (partial(client.code_many, endless_reports(files)), seconds),
        "reports, laterality only": (
            partial(client.code_many, endless_reports(files), findings=["laterality"]),
            seconds,
        ),
        "synopses": (partial(client.label_many, _synopses()), seconds / 3),
    }
    rates = {}
    for name, (start, timed) in streams.items():
        responses = start()
        _count_within(responses, timed / 2)
        started, used = time.perf_counter(), time.process_time()
        count = _count_within(responses, timed)
        rates[name], own = count / (time.perf_counter() - started), 1000 * (time.process_time() - used) / count
        print(f"{name}, {where}: {rates[name]:.0f} a second, and {own:.2f} ms of this process's CPU each", flush=True)
    return rates


@click.command(help=__doc__)
@report_files
@click.option("--models", required=True, type=click.Path(exists=True), help="The fp16 bundle.")
@click.option("--device", type=click.Choice(["cuda", "cpu"]), default="cuda", help="cpu compares only the two bundles.")
@click.option("--count", default=400, show_default=True, help="Inputs of each kind whose answers are compared.")
@click.option("--seconds", default=8.0, show_default=True, help="For how long each rate of reports is timed.")
def main(files: tuple[str, ...], models: str, device: Device, count: int, seconds: float) -> None:
    try:
        with load(models, device=device) as client:
            given = _outcomes(client, files, count)
            rate = _rates(client, f"fp16 on {device}", files, seconds)[_ALL_FINDINGS]
        with load() as client:
            in_int8 = _outcomes(client, files, count)
            int8_rate = _rates(client, f"built-in on {usable_cores()} cores", files, seconds)[_ALL_FINDINGS]
        with load(models) as client:
            on_cpu = _outcomes(client, files, count)
    except PathcoderError as error:
        raise click.ClickException(str(error)) from error
    checks = {}
    for name, outcomes in given.items():
        same, same_as_int8 = (sum(map(operator.eq, outcomes, each[name])) / count for each in (on_cpu, in_int8))
        print(f"{name}: {same_as_int8:.1%} get the built-in bundle's answer, which int8 rounds more coarsely")
        checks[f"{same:.1%} of the {name} get the CPU's answer (at least {_AGREEMENT:.0%})"] = same >= _AGREEMENT
    if device == "cuda" and usable_cores() >= _CORES:
        checks[f"{int8_rate:.0f} reports a second on the CPUs (at least {_ON_CPUS})"] = int8_rate >= _ON_CPUS
        checks[f"{rate:.0f} reports a second with the GPU (at least {_ON_GPU})"] = rate >= _ON_GPU
    conclude(checks)


if __name__ == "__main__":
    main()
