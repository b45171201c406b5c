"""From probabilities to a consistent set of labels, and whether someone should check it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from pathcoder.marrow.labels import ACUTE, ALL, AML, IMPLIES, INADEQUATE, NEOPLASMS, NORMAL, OTHER

# A label this close to the threshold could have gone either way.
UNSURE_MARGIN = 0.2
# A missed neoplasm is the worst fault, so far less doubt is let through.
POSSIBLE_NEOPLASM = 0.05
# Text less surely about a marrow than this keeps its labels, but is checked.
SURELY_MARROW = 0.9
# Another order of the fields seldom moves a label's odds by this factor.
_FAR = 8


@dataclass(frozen=True)
class Decision:
    # Likeliest first.
    labels: dict[str, float]
    review_reasons: list[str]
    # Those that were left out with some doubt, likeliest first.
    possible: dict[str, float] = field(default_factory=dict)


def is_clear(probabilities: Mapping[str, float], marrow_probability: float, threshold: float) -> bool:
    """Whether every label is so far from its threshold that no other order of the fields need be scored."""

    def is_far(chance: float, limit: float) -> bool:
        odds, at_limit = chance * (1 - limit), limit * (1 - chance)
        return odds * _FAR < at_limit or odds > at_limit * _FAR

    return (
        is_far(marrow_probability, 0.5)
        and all(is_far(chance, threshold) for chance in probabilities.values())
        and not any(
            POSSIBLE_NEOPLASM / 4 < probabilities[name] < threshold for name in NEOPLASMS & probabilities.keys()
        )
    )


def decide(
    probabilities: Mapping[str, float],
    marrow_probability: float,
    threshold: float,
    is_supported: Callable[[str], bool] = lambda name: True,
    names_abnormality: bool = False,
) -> Decision:
    """`is_supported` and `names_abnormality` are what the counts and the wording say, apart from the model."""
    if marrow_probability < 0.5:
        return Decision({}, ["not_marrow"])
    unsupported = {
        name for name, chance in probabilities.items() if chance >= POSSIBLE_NEOPLASM and not is_supported(name)
    }
    allowed = {name: chance for name, chance in probabilities.items() if name not in unsupported}
    labels = {name: chance for name, chance in allowed.items() if chance >= threshold}
    unsure = not labels or any(abs(chance - threshold) < UNSURE_MARGIN for chance in probabilities.values())
    if not labels:
        labels = _stand_in(allowed or probabilities)
    for name, implied in IMPLIES.items():
        if name in labels and implied in probabilities:
            labels[implied] = max(labels[name], probabilities[implied])
    if AML in labels or ALL in labels:
        labels.pop(ACUTE, None)
    if not NEOPLASMS.isdisjoint(labels):
        labels.pop(OTHER, None)
    elif names_abnormality and NORMAL in labels:
        labels[OTHER] = probabilities.get(OTHER, 1 - labels[NORMAL])
    contradicted = _contradicted(labels)
    neoplasm_chance = max((probabilities[name] for name in NEOPLASMS & probabilities.keys()), default=0)
    reasons = {
        "low_confidence": unsure or marrow_probability < SURELY_MARROW,
        "conflicting_labels": bool(contradicted),
        "unsupported_neoplasm": any(
            probabilities[name] >= threshold for name in (unsupported & NEOPLASMS) - labels.keys()
        ),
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
        if name != OTHER or NEOPLASMS.isdisjoint(labels)
    }
    return Decision({name: labels[name] for name in kept}, doubts, possible)


def _stand_in(probabilities: Mapping[str, float]) -> dict[str, float]:
    """The likeliest label. Among chances that are all tiny the winner is arbitrary, and must not be a cancer."""

    def rank(name: str) -> tuple[bool, float]:
        return name not in NEOPLASMS or probabilities[name] >= POSSIBLE_NEOPLASM, probabilities[name]

    best = max(probabilities, key=rank)
    return {best: probabilities[best]}


def _contradicted(labels: Mapping[str, float]) -> set[str]:
    contradicted = {NORMAL} if NORMAL in labels and labels.keys() & {*NEOPLASMS, INADEQUATE, OTHER} else set()
    opposites = ("hypercellular", "hypocellular")
    if all(name in labels for name in opposites):
        contradicted.add(min(opposites, key=labels.__getitem__))
    return contradicted
