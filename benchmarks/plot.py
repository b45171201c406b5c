"""Draws accuracy against throughput. FIGURES is what `benchmarks.speed --json` wrote."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import click
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.throughput import CABERTNET, CABERTNET_INT8, GATEWAY, GATEWAY_ALL, MT_CNN, MT_CNN_TUNED

# Of site, and of histology.
Pair = tuple[float, float]
_PAIR: dict[str, Any] = {"type": click.FloatRange(0, 1), "nargs": 2, "metavar": "SITE HISTOLOGY"}


class System(NamedTuple):
    name: str
    colour: str
    accuracies: Pair
    # The two ways to run it: each one's name in FIGURES, and its label.
    variants: dict[str, str]
    same_reports: bool = True


@click.command(help=__doc__)
@click.argument("figures", type=click.File())
@click.option("--pathcoder", required=True, help="Top-1 accuracy on the test reports.", **_PAIR)
@click.option("--mt-cnn", required=True, help="The same of MT-CNN.", **_PAIR)
@click.option("--cabertnet", required=True, help="As its authors state it, on their private reports.", **_PAIR)
@click.option("--output", type=click.Path(path_type=Path), default="docs/accuracy-speed.png", show_default=True)
def main(figures: TextIO, pathcoder: Pair, mt_cnn: Pair, cabertnet: Pair, output: Path) -> None:
    rates = json.load(figures)["reports_per_second"]
    systems = [
        System(
            "pathcoder, through the gateway",
            "#17656b",
            pathcoder,
            {GATEWAY_ALL: "all\nfindings", GATEWAY: "laterality\nonly"},
        ),
        System("MT-CNN", "#b35c00", mt_cnn, {MT_CNN: "as\npublished", MT_CNN_TUNED: "tuned"}),
        System(
            "caBERTnet: its authors' accuracy on their private reports, not comparable",
            "#666666",
            cabertnet,
            {CABERTNET: "torch", CABERTNET_INT8: "int8"},
            same_reports=False,
        ),
    ]
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for place, (panel, title) in enumerate(zip(panels, ("Site", "Histology"), strict=True)):
        for system in systems:
            _draw(panel, system, system.accuracies[place], rates)
        panel.set(title=title, xscale="log", xlabel="Reports a second (log scale)")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.margins(0.2, 0.15)
        panel.grid(color="#e8e8e8")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Top-1 accuracy")
    figure.legend(handles=panels[0].lines, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    figure.savefig(output, dpi=130)


def _draw(panel: Axes, system: System, accuracy: float, rates: dict[str, float]) -> None:
    (slow, slow_label), (fast, fast_label) = sorted((rates[name], label) for name, label in system.variants.items())
    panel.plot(
        [slow, fast],
        [accuracy] * 2,
        "o-" if system.same_reports else "o:",
        color=system.colour,
        markerfacecolor=system.colour if system.same_reports else "white",
        label=system.name,
    )

    def write(text: str, rate: float, offset: tuple[int, int], align: str, **style: Any) -> None:
        panel.annotate(
            text,
            (rate, accuracy),
            offset,
            textcoords="offset points",
            ha=align,
            va="center",
            color=system.colour,
            **style,
        )

    write(slow_label, slow, (-7, 0), "right", fontsize=8)
    write(fast_label, fast, (7, 0), "left", fontsize=8)
    write(
        f"{accuracy:.3f}" + ("" if system.same_reports else ", on private data"),
        math.sqrt(slow * fast),
        (0, 16),
        "center",
        fontsize=9,
        weight="bold",
    )


if __name__ == "__main__":
    main()
