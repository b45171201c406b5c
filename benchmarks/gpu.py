"""Compares an fp16 bundle on the GPU with the same bundle on the CPU, and with the built-in int8 bundle."""

import itertools
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click

from benchmarks.workload import EXAMPLES, conclude, endless_reports, report_files
from pathcoder import PathcoderError, Record, load, read
from pathcoder.graph import Device
from pathcoder.serving.machine import usable_cores
from pathcoder.v1.gateway_pb2 import CodeReportResponse, LabelSynopsisResponse

# The two devices round differently, so a close call may fall either way.
_AGREEMENT = 0.98
# Reports a second, for an H100 with 16 cores.
_CORES, _ON_CPUS, _ON_GPU = 16, 700, 2000


def _codes(response: CodeReportResponse) -> object:
    return [(each.site.candidates[0].code, each.histology.candidates[0].code) for each in response.tumors]


def _labels(response: LabelSynopsisResponse) -> object:
    return sorted(label.name for label in response.labels)


def _timed(answer: Callable[[Iterable[Record]], Iterable[Any]], records: Sequence[Record]) -> tuple[list[Any], float]:
    # Helpers start during this.
    list(answer(records))
    started = time.perf_counter()
    responses = list(answer(records))
    if failure := next((each.error.message for each in responses if each.HasField("error")), None):
        raise PathcoderError(failure)
    return responses, len(records) / (time.perf_counter() - started)


@click.command(help=__doc__)
@report_files
@click.option("--models", required=True, type=click.Path(exists=True), help="The fp16 bundle.")
@click.option("--device", type=click.Choice(["cuda", "cpu"]), default="cuda", help="cpu compares only the two bundles.")
@click.option("--count", default=2000, show_default=True, help="Inputs of each kind.")
def main(files: tuple[str, ...], models: str, device: Device, count: int) -> None:
    reports = list(itertools.islice(endless_reports(files), count))
    synopses = list(itertools.islice(itertools.cycle(read(EXAMPLES / "synopses.jsonl")), count))
    checks = {}
    kinds: list[tuple[str, str, list[Record], Callable[[Any], object]]] = [
        ("reports", "code_many", reports, _codes),
        ("synopses", "label_many", synopses, _labels),
    ]
    with load(models, device=device) as candidate, load(models) as twin, load() as built_in:
        for name, method, records, outcome in kinds:
            try:
                runs = [_timed(getattr(client, method), records) for client in (candidate, twin, built_in)]
            except PathcoderError as error:
                raise click.ClickException(str(error)) from error
            (given, rate), (on_cpu, _), (in_int8, int8_rate) = runs
            same, same_as_int8 = (
                sum(outcome(one) == outcome(other) for one, other in zip(given, others, strict=True)) / count
                for others in (on_cpu, in_int8)
            )
            print(f"{name}: {rate:.0f}/s on {device}, {rate / int8_rate:.1f} times the built-in bundle on the CPU")
            print(f"{name}: {same_as_int8:.1%} get the built-in bundle's answer, which int8 rounds more coarsely")
            if name == "reports" and device == "cuda" and usable_cores() >= _CORES:
                checks[f"{int8_rate:.0f} reports a second on the CPUs (at least {_ON_CPUS})"] = int8_rate >= _ON_CPUS
                checks[f"{rate:.0f} reports a second with the GPU (at least {_ON_GPU})"] = rate >= _ON_GPU
            checks[f"{same:.1%} of the {name} get the CPU's answer (at least {_AGREEMENT:.0%})"] = same >= _AGREEMENT
    conclude(checks)


if __name__ == "__main__":
    main()
