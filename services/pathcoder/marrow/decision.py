"""From probabilities to a consistent set of labels, and whether someone should check it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pathcoder.marrow.labels import ACUTE, ALL, AML, IMPLIES, INADEQUATE, NEOPLASMS, NORMAL

# A label this close to the threshold could have gone either way.
UNSURE_MARGIN = 0.2
# A missed neoplasm is the worst fault, so far less doubt is let through.
POSSIBLE_NEOPLASM = 0.05
# Text less surely about a marrow than this keeps its labels, but is checked.
SURELY_MARROW = 0.9


@dataclass(frozen=True)
class Decision:
    # Likeliest first.
    labels: dict[str, float]
    review_reasons: list[str]
    # Those that were left out with some doubt, likeliest first.
    possible: dict[str, float] = field(default_factory=dict)


def decide(probabilities: Mapping[str, float], marrow_probability: float, threshold: float) -> Decision:
    if marrow_probability < 0.5:
        return Decision({}, ["not_marrow"])
    labels = {name: chance for name, chance in probabilities.items() if chance >= threshold}
    unsure = not labels or any(abs(chance - threshold) < UNSURE_MARGIN for chance in probabilities.values())
    if not labels:
        labels = _stand_in(probabilities)
    for name, implied in IMPLIES.items():
        if name in labels and implied in probabilities:
            labels[implied] = max(labels[name], probabilities[implied])
    if AML in labels or ALL in labels:
        labels.pop(ACUTE, None)
    contradicted = _contradicted(labels)
    neoplasm_chance = max((probabilities[name] for name in NEOPLASMS & probabilities.keys()), default=0)
    reasons = {
        "low_confidence": unsure or marrow_probability < SURELY_MARROW,
        "conflicting_labels": bool(contradicted),
        "possible_neoplasm": not NEOPLASMS & labels.keys() and neoplasm_chance >= POSSIBLE_NEOPLASM,
    }
    kept = sorted(labels.keys() - contradicted, key=lambda name: (-labels[name], name))
    doubts = [reason for reason, holds in reasons.items() if holds]
    possible = {
        name: chance
        for name, chance in sorted(probabilities.items(), key=lambda each: -each[1])
        if doubts and name not in kept
        if chance >= (POSSIBLE_NEOPLASM if name in NEOPLASMS else threshold - UNSURE_MARGIN)
        if name != ACUTE or not {AML, ALL} & labels.keys()
    }
    return Decision({name: labels[name] for name in kept}, doubts, possible)


def _stand_in(probabilities: Mapping[str, float]) -> dict[str, float]:
    """The likeliest label. Among chances that are all tiny the winner is arbitrary, and must not be a cancer."""

    def rank(name: str) -> tuple[bool, float]:
        return name not in NEOPLASMS or probabilities[name] >= POSSIBLE_NEOPLASM, probabilities[name]

    best = max(probabilities, key=rank)
    return {best: probabilities[best]}


def _contradicted(labels: Mapping[str, float]) -> set[str]:
    contradicted = {NORMAL} if NORMAL in labels and labels.keys() & {*NEOPLASMS, INADEQUATE} else set()
    opposites = ("hypercellular", "hypocellular")
    if all(name in labels for name in opposites):
        contradicted.add(min(opposites, key=labels.__getitem__))
    return contradicted
