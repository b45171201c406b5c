"""Chooses the next cases to label: candidates for the labels that are still rare (the paper's Algorithms 1 and 2)."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from random import Random

import numpy as np
from tqdm import tqdm

from pathcoder.graph import Array
from pathcoder.marrow.flow import Aspirate
from pathcoder.marrow.synopsis import Synopsis
from pathcoder.v1.aspirate_pb2 import ScoreRequest
from pathcoder_training.marrow.case import Case

FIRST_SAMPLE = 50
ENOUGH_CASES = 20
MOST_CANDIDATES = 100
_THRESHOLD_STEP = 5
_TEXTS_PER_CALL = 32

# For each label, its probability in each case of a pool.
Chances = Mapping[str, Array]


def rare_labels(labelled: Sequence[Case], labels: Iterable[str] = (), enough: int = ENOUGH_CASES) -> dict[str, int]:
    """How many cases each label has, of those that have too few. `labels` may have none yet."""
    counts = Counter(dict.fromkeys(labels, 0))
    counts.update(label for case in labelled for label in case.labels)
    return {label: counts[label] for label in sorted(counts) if counts[label] < enough}


def propose(
    chances: Chances,
    labelled: Sequence[Case],
    random: Random,
    enough: int = ENOUGH_CASES,
    most: int = MOST_CANDIDATES,
) -> list[int]:
    """The places in the pool of the next candidates; none once no label that the model knows is rare."""
    candidates: list[int] = []
    for threshold in range(enough, 0, -_THRESHOLD_STEP):
        fewer = _sample(chances, rare_labels(labelled, chances, threshold), threshold, random)
        candidates = fewer or candidates
        if len(fewer) <= most:
            break
    return random.sample(candidates, min(most, len(candidates)))


def _sample(chances: Chances, rare: Mapping[str, int], threshold: int, random: Random) -> list[int]:
    candidates: dict[int, None] = {}
    for label in filter(chances.__contains__, rare):
        wanted = threshold - rare[label]
        # The paper draws from the cases predicted to have the label. A young model may predict none, and the
        # process would stall, so the likeliest make up the number.
        group_size = max(wanted, int(np.sum(chances[label] >= 0.5)))
        group = np.argsort(-chances[label], kind="stable")[:group_size].tolist()
        candidates |= dict.fromkeys(random.sample(group, min(wanted, len(group))))
    return list(candidates)


def label_chances(model: Aspirate, pool: Sequence[Case]) -> dict[str, Array]:
    """One order of the fields is enough to find candidates."""
    rows, labels = [], list[str]()
    for start in tqdm(range(0, len(pool), _TEXTS_PER_CALL), desc="pool", disable=None, leave=False):
        synopses = (Synopsis(case.text) for case in pool[start : start + _TEXTS_PER_CALL])
        response = model.Score(ScoreRequest(texts=[each.render(each.orders(1)[0]) for each in synopses]))
        rows += [list(score.probabilities) for score in response.scores]
        labels = list(response.labels)
    return dict(zip(labels, np.transpose(rows), strict=True))
