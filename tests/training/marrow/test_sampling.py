"""The paper's three algorithms, and label balancing."""

from collections import Counter
from random import Random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pathcoder_training.marrow.active import propose
from pathcoder_training.marrow.case import Case
from pathcoder_training.marrow.simulation import linear_learner, routine_archive, simulate
from pathcoder_training.marrow.splits import monte_carlo_split


def cases(**counts):
    return [Case(f"{label} {n}", frozenset({label})) for label, count in counts.items() for n in range(count)]


def blocks(labels, size):
    """Chances by which each label is predicted in its own `size` cases of the pool."""
    return {label: np.repeat(np.eye(len(labels))[index], size) for index, label in enumerate(labels)}


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 999))
def test_validation_holds_every_label(seed):
    whole = cases(common=170, rare=10, other=20)
    training, validation = monte_carlo_split(whole, Random(seed))
    assert Counter(training + validation) == Counter(whole)
    assert len(validation) == 40
    assert min(sum(label in case.labels for case in validation) for label in ("rare", "other")) >= 2


def test_a_labels_only_case_is_trained_on():
    training, _ = monte_carlo_split(cases(common=20, single=1), Random(0))
    assert any("single" in case.labels for case in training)


def test_candidates_make_up_what_each_rare_label_lacks():
    chosen = propose(blocks("abc", 100), cases(a=30, b=12), Random(0))
    assert Counter(place // 100 for place in chosen) == {1: 8, 2: 20}


def test_the_threshold_falls_until_the_candidates_are_few_enough():
    chosen = propose(blocks("abcdefgh", 100), [], Random(0))
    assert Counter(place // 100 for place in chosen) == dict.fromkeys(range(8), 10)


def test_the_likeliest_stand_in_where_none_is_predicted():
    assert sorted(propose({"a": np.array([0.1, 0.4, 0.0, 0.3])}, cases(a=18), Random(0))) == [1, 3]


def test_nothing_is_proposed_once_no_label_is_rare():
    assert propose(blocks("ab", 50), cases(a=20, b=25), Random(0)) == []


def test_simulated_active_learning_leaves_fewer_labels_rare():
    archive = routine_archive(6000, seed=0)
    first, *_, last = simulate(archive, linear_learner(archive), seed=0)
    assert (first.labelled, first.active_macro_f1) == (50, first.random_macro_f1)
    assert last.active_rare_labels < last.random_rare_labels
    assert last.active_macro_f1 > first.active_macro_f1
