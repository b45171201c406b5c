"""The geometry of the evaluation report's figures, and the words that drive each label."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from sklearn.manifold import TSNE
from tqdm import tqdm

from pathcoder.marrow.flow import MAX_EXPLAINED_CHARACTERS, Aspirate, SynopsisLabeler
from pathcoder_training.marrow.case import Case

CHORD_RADIUS = 200
_ARC_GAP = 0.05
_LEAST_MAPPED = 4
_TOP_WORDS = 8


def tsne_map(embeddings: Sequence[Sequence[float]]) -> list[tuple[float, float]]:
    """A point in the unit square for each embedding; none if there are too few to map."""
    vectors = np.array([list(each) for each in embeddings])
    if len(np.unique(vectors, axis=0)) < _LEAST_MAPPED:
        return []
    points = TSNE(perplexity=min(30, (len(vectors) - 1) / 3), random_state=0).fit_transform(vectors)
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    return [(float(x), float(y)) for x, y in points]


@dataclass(frozen=True)
class Arc:
    label: str
    path: str
    # Clockwise from the top.
    degrees: float


@dataclass(frozen=True)
class Ribbon:
    labels: tuple[str, str]
    count: int
    path: str


def chord_diagram(label_sets: Sequence[frozenset[str]]) -> tuple[list[Arc], list[Ribbon]]:
    """An arc for each label that occurs with another, and a ribbon for each pair, as wide as the pair is common."""
    pairs = Counter(pair for labels in label_sets for pair in itertools.combinations(sorted(labels), 2))
    labels = sorted({label for pair in pairs for label in pair})
    gap = min(_ARC_GAP, math.pi / max(len(labels), 1))
    unit = (2 * math.pi - gap * len(labels)) / max(2 * pairs.total(), 1)
    arcs, ends, angle = [], defaultdict(list), 0.0
    for label in labels:
        start = angle
        for pair in sorted((pair for pair in pairs if label in pair), reverse=True):
            ends[pair].append((angle, angle + unit * pairs[pair]))
            angle += unit * pairs[pair]
        arcs.append(Arc(label, f"M{_rim(start, angle, CHORD_RADIUS + 8)}", math.degrees((start + angle) / 2)))
        angle += gap
    ribbons = [
        Ribbon(pair, pairs[pair], f"M{_rim(*one)} Q0,0 {_rim(*other)} Q0,0 {_point(one[0], CHORD_RADIUS)}")
        for pair, (one, other) in ends.items()
    ]
    return arcs, sorted(ribbons, key=lambda ribbon: -ribbon.count)


def _rim(start: float, end: float, radius: float = CHORD_RADIUS) -> str:
    return f"{_point(start, radius)} A{radius},{radius} 0 {int(end - start > math.pi)} 1 {_point(end, radius)}"


def _point(angle: float, radius: float) -> str:
    return f"{radius * math.sin(angle):.1f},{-radius * math.cos(angle):.1f}"


def knockout_words(model: Aspirate, cases: Sequence[Case], cases_per_label: int) -> dict[str, list[tuple[str, float]]]:
    """Each label's strongest words: influences are summed by word over its cases, and divided by the sums' L2 norm."""
    taken, chosen = Counter[str](), []
    for case in Random(0).sample(list(cases), len(cases)):
        if len(case.text) <= MAX_EXPLAINED_CHARACTERS and any(taken[name] < cases_per_label for name in case.labels):
            taken.update(case.labels)
            chosen.append(case)
    sums: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for case in tqdm(chosen, desc="knockout", disable=None, leave=False):
        words, falls = SynopsisLabeler(model).knockout(case.text)
        for label in case.labels & falls.keys():
            for (start, end), fall in zip(words, falls[label], strict=True):
                sums[label][case.text[start:end].lower()] += fall
    return {label: _strongest(sums[label]) for label in sorted(sums)}


def _strongest(sums: dict[str, float]) -> list[tuple[str, float]]:
    norm = math.hypot(*sums.values())
    best = sorted(sums, key=sums.__getitem__, reverse=True)[:_TOP_WORDS]
    return [(word, sums[word] / norm) for word in best if sums[word] > 0]
