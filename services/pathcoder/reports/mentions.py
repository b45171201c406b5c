"""Turns the extractor's scores for tokens into phrases, and groups the mentions of each tumour."""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from pathcoder.graph import Array, sigmoid, softmax

MAX_TUMORS = 12
# The logit that two mentions are one tumour is this, less the squared distance of their link vectors.
LINK_BIAS = 4.0
# Both are low bars: an unlikely tumour must still be coded, to know whether it casts doubt on the answer.
_MENTION_FLOOR = -2.5
_SURELY_THE_SAME = 0.85


@dataclass
class Group:
    """The mentions of one tumour."""

    mentions: list[slice]
    link: Array
    confidence: float

    def anchor(self, main_logits: Array) -> Array:
        """Weights over the window's tokens that stand for this tumour."""
        places = np.array([place for each in self.mentions for place in range(each.start, each.stop)])
        weights = np.zeros(len(main_logits), dtype=np.float32)
        weights[places] = softmax(main_logits[places])
        return weights


def runs(logits: Array, floor: float = 0.0) -> list[slice]:
    """The runs of tokens above `floor`, best first."""
    return [run for run, _ in _runs_with_peaks(logits, floor)]


def _runs_with_peaks(logits: Array, floor: float) -> list[tuple[slice, float]]:
    # Few tokens are above the floor, so a loop over them is quicker than more arrays.
    (places,) = (logits > floor).nonzero()
    found: list[tuple[int, int, float]] = []
    for place, logit in zip(places.tolist(), logits[places].tolist(), strict=True):
        start, _, peak = found.pop() if found and found[-1][1] == place else (place, place, logit)
        found.append((start, place + 1, peak if peak > logit else logit))
    return [(slice(start, stop), peak) for start, stop, peak in sorted(found, key=itemgetter(2), reverse=True)]


def best_run(logits: Array) -> slice:
    """The likeliest run, however unlikely."""
    return _best_with_peak(logits)[0]


def _best_with_peak(logits: Array) -> tuple[slice, float]:
    return _runs_with_peaks(logits, min(0.0, float(logits.max()) - 1.5))[0]


def group_mentions(mention_logits: Array, main_logits: Array, links: Array) -> list[Group]:
    """At least one group; the main tumour's comes first."""
    likely = _runs_with_peaks(mention_logits, 0.0) or [_best_with_peak(mention_logits)]
    faint = [(run, peak) for run, peak in _runs_with_peaks(mention_logits, _MENTION_FLOOR) if peak < likely[-1][1]]
    groups: list[Group] = []
    for mention, peak in sorted(likely, key=lambda each: -main_logits[each[0]].max()) + faint:
        link, affirmed = links[mention].mean(axis=0), float(sigmoid(peak))
        same = [float(sigmoid(LINK_BIAS - np.square(link - group.link).sum())) for group in groups]
        if max(same, default=0) < _SURELY_THE_SAME:
            groups.append(Group([mention], link, affirmed * (1 - max(same, default=0))))
        elif affirmed > 0.5:
            group = groups[same.index(max(same))]
            group.mentions.append(mention)
            if group is groups[0]:
                group.confidence = max(group.confidence, affirmed)
    return groups[:1] + sorted(groups[1:], key=lambda group: -group.confidence)


def named_group(main_logits: Array, likeliest: Group) -> Group:
    """The cancer that a report names without diagnosing it. It is no likelier to be diagnosed than any other words."""
    return Group([runs(main_logits, float(main_logits.max()) - 2)[0]], likeliest.link, likeliest.confidence)


def rivals_of(groups: list[Group], anchors: Array) -> Array:
    """For each tumour, the mean anchor of the others that are affirmed."""
    if len(groups) == 1:
        return np.zeros_like(anchors)
    others = np.array(
        [[each is not group and each.confidence > 0.5 for each in groups] for group in groups], np.float32
    )
    return np.asarray(others @ anchors / np.maximum(others.sum(axis=1, keepdims=True), 1))
