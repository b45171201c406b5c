import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pathcoder.reports.mentions import best_run, group_mentions, runs
from pathcoder.reports.passages import (
    LEAST_DIAGNOSIS_TOKENS,
    MAX_WINDOW_TOKENS,
    MOST_DIAGNOSIS_TOKENS,
    QUESTION_TOKENS,
    WHOLE_REPORT_TOKENS,
    Window,
    answer_passages,
    answer_scores,
    diagnosis_passages,
)

scores = st.builds(
    lambda seed, length, level: np.random.default_rng(seed).normal(level, 3, length),
    st.integers(0, 1000),
    st.integers(1, 3000),
    st.integers(-14, 2),
)


def everything(row):
    return np.ones(len(row), dtype=bool)


@given(scores)
def test_the_best_token_is_read_within_the_budget(row):
    chosen = diagnosis_passages(row, everything(row))
    assert chosen[row.argmax()]
    assert min(len(row), LEAST_DIAGNOSIS_TOKENS) <= chosen.sum() <= MOST_DIAGNOSIS_TOKENS


@given(scores)
def test_a_window_fits_the_encoder_and_points_back_at_its_tokens(row):
    read = diagnosis_passages(row, everything(row))
    more = answer_passages(answer_scores(row[None, ::-1]), ~read, QUESTION_TOKENS)
    assert more.sum() <= QUESTION_TOKENS
    assert not (more & read).any()
    ids = np.arange(len(row)) + 10
    window = Window.of(ids, ids % 2, read | more, opener=1, separator=2)
    assert len(window.ids) <= MAX_WINDOW_TOKENS
    assert (window.ids[0], window.ids[-1]) == (1, 2)
    inside = window.sources >= 0
    assert (window.ids[inside] == ids[window.sources[inside]]).all()
    assert (window.line_starts == window.ids % 2 * inside).all()
    neighbours = inside[1:] & inside[:-1]
    assert (np.diff(window.sources)[neighbours] == 1).all()


def test_a_passage_keeps_the_words_that_could_negate_it():
    row = np.full(5000, -12.0)
    row[::400] = 3
    chosen = diagnosis_passages(row, everything(row))
    assert all(chosen[peak - 7 : peak + 8].all() for peak in range(400, 5000, 400))


def test_each_question_gets_its_passage_before_any_gets_many():
    rows = np.full((2, 2000), -10.0)
    rows[0, 100:1500:30] = np.linspace(9, 8, 47)
    rows[1, 1900] = -1
    assert answer_passages(answer_scores(rows), np.ones(2000, dtype=bool), 100)[1900]


def test_runs_come_best_first_and_there_is_always_a_best():
    assert runs(np.array([-1, 1, 2, -1, 5.0])) == [slice(4, 5), slice(1, 3)]
    assert best_run(np.array([-9, -4, -4.5, -9])) == slice(1, 3)


def test_mentions_are_grouped_by_their_links_with_the_main_tumor_first():
    mentions = np.array([5, -9, 5, -9, 5.0])
    links = np.array([[0.0], [0], [9], [0], [0.1]])
    first, second = group_mentions(mentions, np.array([0, 0, 3, 0, 1.0]), links)
    assert first.mentions == [slice(2, 3)]
    assert second.mentions == [slice(4, 5), slice(0, 1)]
    assert second.confidence > 0.99


def test_a_short_report_is_read_whole():
    row = np.full(WHOLE_REPORT_TOKENS, -12.0)
    assert diagnosis_passages(row, everything(row)).all()
