"""Throughput and latency with the cache off, beside the peers', in one run."""

import itertools
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

import click

import pathcoder
from benchmarks import peers
from benchmarks.workload import EXAMPLES, endless_reports, report_files
from scripts.processes import Service


def _rate(work: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    work(texts[: len(texts) // 20 + 1])
    started = time.perf_counter()
    work(texts)
    return len(texts) / (time.perf_counter() - started)


def _code(client: pathcoder.Client, findings: Sequence[str], texts: Sequence[str]) -> None:
    if any(each.HasField("error") for each in client.code_many(texts, findings=findings)):
        raise click.ClickException("a report failed")


def _milliseconds(client: pathcoder.Client, text: str) -> float:
    started = time.perf_counter()
    client.code(text)
    return 1000 * (time.perf_counter() - started)


@click.command(help=__doc__)
@report_files
@click.option("--count", default=600, show_default=True, type=click.IntRange(100), help="Reports for each measurement.")
def main(files: tuple[str, ...], count: int) -> None:
    texts = [record.text for record in itertools.islice(endless_reports(files), count)]
    examples = [record.text for record in pathcoder.read(EXAMPLES / "synopses.jsonl")]
    synopses = [f"{examples[number % len(examples)]}\nSlide: {number}" for number in range(count)]
    rates = {"MT-CNN": _rate(peers.mt_cnn(), texts), "caBERTnet": _rate(peers.cabertnet(), texts[:: count // 10])}
    with Service("", "--no-cache") as services, pathcoder.connect(services.ready().address) as remote:
        with pathcoder.load() as local:
            for place, client in (("in process", local), ("through the gateway", remote)):
                for name, findings in (("laterality only", ["laterality"]), ("all findings", [])):
                    rates[f"pathcoder {place}, {name}"] = _rate(partial(_code, client, findings), texts)
        for name, rate in rates.items():
            print(f"{name}: {rate:.1f} reports/s, {rate / rates['MT-CNN']:.2f} times MT-CNN")
        print(f"synopses through the gateway: {_rate(lambda some: list(remote.label_many(some)), synopses):.0f}/s")
        percentiles = statistics.quantiles((_milliseconds(remote, text) for text in texts[:300]), n=100)
        print(f"unary, all findings: p50 {percentiles[49]:.0f} ms, p99 {percentiles[98]:.0f} ms")


if __name__ == "__main__":
    main()
