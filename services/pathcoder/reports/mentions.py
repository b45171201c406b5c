"""Turns the extractor's scores for tokens into phrases, and groups the mentions of each tumour."""

from dataclasses import dataclass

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
        places = np.r_[tuple(self.mentions)]
        weights = np.zeros(len(main_logits), dtype=np.float32)
        weights[places] = softmax(main_logits[places])
        return weights


def runs(logits: Array, floor: float = 0.0) -> list[slice]:
    """The runs of tokens above `floor`, best first."""
    above = np.concatenate(([False], logits > floor, [False]))
    edges = np.flatnonzero(above[1:] != above[:-1]).reshape(-1, 2)
    return sorted((slice(start, end) for start, end in edges.tolist()), key=lambda run: -logits[run].max())


def best_run(logits: Array) -> slice:
    """The likeliest run, however unlikely."""
    return runs(logits, min(0.0, float(logits.max()) - 1.5))[0]


def group_mentions(mention_logits: Array, main_logits: Array, links: Array) -> list[Group]:
    """At least one group; the main tumour's comes first."""
    likely = runs(mention_logits) or [best_run(mention_logits)]
    weakest = min(mention_logits[run].max() for run in likely)
    faint = [run for run in runs(mention_logits, _MENTION_FLOOR) if mention_logits[run].max() < weakest]
    groups: list[Group] = []
    for mention in sorted(likely, key=lambda run: -main_logits[run].max()) + faint:
        link, affirmed = links[mention].mean(axis=0), float(sigmoid(mention_logits[mention].max()))
        same = [float(sigmoid(LINK_BIAS - np.square(link - group.link).sum())) for group in groups]
        if max(same, default=0) < _SURELY_THE_SAME:
            groups.append(Group([mention], link, affirmed * (1 - max(same, default=0))))
        elif affirmed > 0.5:
            group = groups[int(np.argmax(same))]
            group.mentions.append(mention)
            if group is groups[0]:
                group.confidence = max(group.confidence, affirmed)
    return groups[:1] + sorted(groups[1:], key=lambda group: -group.confidence)


def named_group(main_logits: Array, likeliest: Group) -> Group:
    """The cancer that a report names without diagnosing it. It is no likelier to be diagnosed than any other words."""
    return Group([runs(main_logits, float(main_logits.max()) - 2)[0]], likeliest.link, likeliest.confidence)


def rivals_of(groups: list[Group], anchors: Array) -> Array:
    """For each tumour, the mean anchor of the others that are affirmed."""
    others = np.array(
        [[each is not group and each.confidence > 0.5 for each in groups] for group in groups], np.float32
    )
    return np.asarray(others @ anchors / np.maximum(others.sum(axis=1, keepdims=True), 1))
