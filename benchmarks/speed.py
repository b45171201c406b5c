"""Checks the speed targets in one run, beside the peers and with the cache off."""

import json
from dataclasses import asdict, dataclass
from itertools import islice
from typing import TextIO

import click
import numpy as np

import pathcoder
from benchmarks import latency, scaling
from benchmarks.throughput import (
    ASPIRATE,
    ASPIRATE_BERT,
    CABERTNET,
    CABERTNET_INT8,
    FEED,
    GATEWAY,
    GATEWAY_ALL,
    LOCAL,
    LOCAL_ALL,
    MT_CNN,
    MT_CNN_SINGLE,
    MT_CNN_TUNED,
    Contest,
)
from benchmarks.workload import conclude, endless_reports, endless_synopses, report_files, spread
from pathcoder.serving.machine import usable_cores
from scripts.processes import Service


@dataclass(frozen=True)
class Figures:
    reports_per_second: dict[str, float]
    synopses_per_second: dict[str, float]
    feed_per_second: float
    per_second_without_encoders: dict[str, float]
    second_core_gains: dict[str, float]
    unary_p50_ms: float
    unary_p99_ms: float
    tenfold_cost: float
    megabytes: float
    cache_hit_ms: float
    cold_start_seconds: float
    ready_seconds: float


@click.command(help=__doc__)
@report_files
@click.option("--count", default=250, show_default=True, type=click.IntRange(2), help="Reports in each round.")
@click.option("--rounds", default=5, show_default=True, type=click.IntRange(1), help="Each figure is their median.")
@click.option("--json", "output", type=click.File("w"), help="Also write the figures here, for benchmarks.plot.")
def main(files: tuple[str, ...], count: int, rounds: int, output: TextIO | None) -> None:
    figures = _measure(files, count, rounds)
    if output:
        json.dump(asdict(figures), output, indent=1)
    conclude(_verdicts(figures))


def _measure(files: tuple[str, ...], count: int, rounds: int) -> Figures:
    reports = list(islice(endless_reports(files), count * rounds))
    synopses = list(islice(endless_synopses(), count // 2 * rounds))
    with (
        Service("", "--no-cache") as services,
        pathcoder.connect(services.ready().address) as gateway,
        pathcoder.load() as local,
    ):
        click.echo("Building the peers, then timing. This takes a few minutes.", err=True)
        contest = Contest(local, gateway, rounds)
        report_rates = contest.reports(reports)
        _print_rates("reports", report_rates, (MT_CNN, MT_CNN_SINGLE, MT_CNN_TUNED, CABERTNET, CABERTNET_INT8))
        feed_rate = contest.feed(reports)
        print(f"{FEED}: {feed_rate:.0f} a second", flush=True)
        synopsis_rates = contest.synopses(synopses)
        _print_rates("synopses", synopsis_rates, (ASPIRATE_BERT,))
        p50, p99 = np.percentile(latency.unary_milliseconds(gateway, spread(reports, 2 * count)), [50, 99]).tolist()
        tenfold = latency.tenfold_cost(local, spread(reports, 3), rounds)
        megabytes = latency.megabytes(services)
    texts = [each.text for each in spread(reports, count)]
    without_encoders = {}
    for name, findings in (("laterality only", ["laterality"]), ("all findings", [])):
        without_encoders[name] = scaling.rate_without_encoders(texts, findings, rounds)
        print(f"with the encoders left out, {name}: {without_encoders[name]:.0f} a second on {usable_cores()} cores")
    return Figures(
        report_rates,
        synopsis_rates,
        feed_rate,
        without_encoders,
        # Three rounds' worth, since a stream's start and end keep only one core busy.
        scaling.second_core_gains([each.text for each in spread(reports, 3 * count)], min(rounds, 3)),
        p50,
        p99,
        tenfold,
        megabytes,
        latency.cache_hit_milliseconds(spread(reports, min(count, 60))),
        latency.cold_start_seconds(spread(reports, 1)[0], rounds),
        latency.ready_seconds(min(rounds, 3)),
    )


def _print_rates(unit: str, rates: dict[str, float], peers: tuple[str, ...]) -> None:
    print(f"\n| | {unit}/s | " + " | ".join(f"times {each}" for each in peers) + " |")
    print("| --- " * (2 + len(peers)) + "|")
    for name, rate in sorted(rates.items()):
        cells = (f"{each:,.0f}" if each >= 10 else f"{each:.3g}" for each in (rate, *(rate / rates[p] for p in peers)))
        print(f"| {name} | {' | '.join(cells)} |")
    print(flush=True)


def _verdicts(figures: Figures) -> dict[str, bool]:
    rates = figures.reports_per_second | figures.synopses_per_second
    floors = [
        (GATEWAY, MT_CNN, 2),
        (GATEWAY, MT_CNN_SINGLE, 1.5),
        (GATEWAY_ALL, MT_CNN_SINGLE, 1),
        (GATEWAY, LOCAL, 0.8),
        (GATEWAY_ALL, LOCAL_ALL, 0.8),
        (ASPIRATE, ASPIRATE_BERT, 50),
    ]
    ceilings = [
        ("unary p50, all findings", figures.unary_p50_ms, 20, "ms"),
        ("unary p99, all findings", figures.unary_p99_ms, 60, "ms"),
        ("a cache hit in Redis", figures.cache_hit_ms, 2, "ms"),
        ("`pathcoder code` on one report, from a cold start", figures.cold_start_seconds, 1, "s"),
        ("all four services ready", figures.ready_seconds, 5, "s"),
        ("their memory together, without helpers, after the work above", figures.megabytes, 1000, "MB"),
        ("a report ten times as long", figures.tenfold_cost, 10, "times the cost"),
    ]
    verdicts = {}
    for ours, theirs, least in floors:
        ratio = rates[ours] / rates[theirs]
        verdicts[f"{ours}: {ratio:.2f} times {theirs} (at least {least})"] = ratio >= least
    for name, least in ((GATEWAY, 100), (GATEWAY_ALL, 70)):
        verdicts[f"{name}: {rates[name]:.0f} a second (at least {least})"] = rates[name] >= least
    for way, gain in figures.second_core_gains.items():
        verdicts[f"two cores against one, {way}: {gain:.2f} times (at least 1.85)"] = gain >= 1.85
    for name, value, most, unit in ceilings:
        verdicts[f"{name}: {value:.2f} {unit} (under {most})"] = value < most
    return verdicts


if __name__ == "__main__":
    main()
