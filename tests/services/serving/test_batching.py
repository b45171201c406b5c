from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from pathcoder.serving.batching import plan_batches


@given(st.lists(st.integers(1, 600)), st.integers(1, 2000))
def test_batches_hold_each_sequence_once_by_length_and_within_the_padded_budget(lengths, budget):
    batches = plan_batches(lengths, budget)

    places = [place for batch in batches for place in batch]
    assert sorted(places) == list(range(len(lengths)))
    assert [lengths[place] for place in places] == sorted(lengths)
    assert all(len(batch) == 1 or len(batch) * lengths[batch[-1]] <= budget for batch in batches)
    assert all((len(batch) + 1) * lengths[after[0]] > budget for batch, after in pairwise(batches))
