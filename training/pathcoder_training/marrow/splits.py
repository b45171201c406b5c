"""Splits labelled cases for training and validation."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from pathcoder_training.marrow.case import Case

VALIDATION_SHARE = 0.2


def monte_carlo_split(
    cases: Sequence[Case], random: Random, share: float = VALIDATION_SHARE
) -> tuple[list[Case], list[Case]]:
    """The training and validation cases of the paper's adapted Monte Carlo cross-validation (Algorithm 3).

    Validation first gets, of every label, `share` of the rarest label's count, and is then filled at random.
    As in the paper's active learning, a label's last case stays in training.
    """
    remaining = Counter(label for case in cases for label in case.labels)
    least = min(remaining.values(), default=0) * share
    held = Counter[str]()
    validation: list[Case] = []

    def hold_out(case: Case) -> bool:
        if any(remaining[label] == 1 for label in case.labels):
            return False
        remaining.subtract(case.labels)
        held.update(case.labels)
        validation.append(case)
        return True

    shuffled = random.sample(list(cases), len(cases))
    others = [case for case in shuffled if not (any(held[label] < least for label in case.labels) and hold_out(case))]
    random.shuffle(others)
    training = [case for case in others if not (len(validation) < len(cases) * share and hold_out(case))]
    return training, validation
