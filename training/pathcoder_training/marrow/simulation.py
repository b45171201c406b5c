"""Plays active learning against random sampling, with known labels in place of a pathologist."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from pathcoder.errors import InputError
from pathcoder.marrow.labels import ACUTE, ALL, APL, CML, NORMAL
from pathcoder_training.marrow.active import FIRST_SAMPLE, Chances, label_chances, propose, rare_labels
from pathcoder_training.marrow.batches import Mixture
from pathcoder_training.marrow.case import Case
from pathcoder_training.marrow.generator import generate_one
from pathcoder_training.marrow.network import Checkpoint
from pathcoder_training.marrow.recipes import Tuning
from pathcoder_training.marrow.train import train

# Given the places of the labelled cases among all cases, the chances of their labels in all cases.
Learner = Callable[[Sequence[int]], Chances]

_TEST_SHARE = 0.25
_MOST_ROUNDS = 12
# The generator balances its labels and an archive does not. These are assumptions: the share of cases that is kept.
_KEPT = {NORMAL: 1.0} | dict.fromkeys((ACUTE, ALL, CML, "metastatic", "hemophagocytosis", "eosinophilia"), 0.05)
_KEPT |= dict.fromkeys((APL, "mastocytosis", "basophilia"), 0.03)
_OTHERWISE_KEPT = 0.25


@dataclass(frozen=True)
class Round:
    labelled: int
    active_macro_f1: float
    random_macro_f1: float
    active_rare_labels: int
    random_rare_labels: int


def routine_archive(count: int, seed: int) -> list[Case]:
    """Generated marrows, thinned so that normal ones are the commonest and several labels are rare."""
    random, cases = Random(seed), list[Case]()
    while len(cases) < count:
        case = generate_one(random)
        if random.random() < min((_KEPT.get(label, _OTHERWISE_KEPT) for label in case.labels), default=0):
            cases.append(case)
    return cases


def linear_learner(cases: Sequence[Case]) -> Learner:
    """Sparse logistic regression on words and word pairs: it trains in a second, and a transformer in minutes."""
    features = CountVectorizer(ngram_range=(1, 2), min_df=2, binary=True).fit_transform(c.text for c in cases)

    def learn(labelled: Sequence[int]) -> Chances:
        chances = {}
        for label in sorted({label for place in labelled for label in cases[place].labels}):
            has = [label in cases[place].labels for place in labelled]
            if not all(has):
                model = LogisticRegression(
                    l1_ratio=1, class_weight="balanced", solver="liblinear", tol=1e-2, random_state=0
                )
                chances[label] = model.fit(features[list(labelled)], has).predict_proba(features)[:, 1]
        return chances

    return learn


def transformer_learner(cases: Sequence[Case], base: str, layers: int | None, tuning: Tuning) -> Learner:
    def learn(labelled: Sequence[int]) -> Chances:
        known = [cases[place] for place in labelled]
        model = Checkpoint.from_base(base, layers, sorted({label for case in known for label in case.labels}))
        train(model, Mixture(known), [], tuning.schedule(len(known)), tuning.seed)
        return label_chances(model, cases)

    return learn


def simulate(cases: Sequence[Case], learn: Learner, seed: int) -> Iterator[Round]:
    """Both arms start from the same random cases, and label as many in each round."""
    if len(cases) < 4 * FIRST_SAMPLE:
        raise InputError(f"a simulation needs at least {4 * FIRST_SAMPLE} labelled cases")
    random = Random(seed)
    places = random.sample(range(len(cases)), len(cases))
    cut = int(len(cases) * _TEST_SHARE)
    test, pool = places[:cut], places[cut:]
    labels = sorted({label for place in test for label in cases[place].labels})

    def rare_count(labelled: Sequence[int]) -> int:
        return len(rare_labels([cases[place] for place in labelled], labels))

    active = pool[:FIRST_SAMPLE]
    for _ in range(_MOST_ROUNDS):
        chances, at_random = learn(active), pool[: len(active)]
        scores = (_macro_f1(each, cases, test, labels) for each in (chances, learn(at_random)))
        yield Round(len(active), next(scores), next(scores), rare_count(active), rare_count(at_random))
        unlabelled = sorted(set(pool) - set(active))
        left = {label: column[unlabelled] for label, column in chances.items()}
        chosen = propose(left, [cases[place] for place in active], random)
        if not chosen:
            return
        active += [unlabelled[place] for place in chosen]


def _macro_f1(chances: Chances, cases: Sequence[Case], test: Sequence[int], labels: Sequence[str]) -> float:
    scores = []
    for label in labels:
        counted = [place for place in test if label not in cases[place].uncertain]
        wanted = [label in cases[place].labels for place in counted]
        scores.append(f1_score(wanted, chances[label][counted] >= 0.5) if label in chances else 0.0)
    return round(float(np.mean(scores)), 3)
