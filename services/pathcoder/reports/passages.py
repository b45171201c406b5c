"""Chooses the passages of a report that the encoder reads, from the picker's score for each token."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pathcoder.graph import Array

MAX_WINDOW_TOKENS = 512
# A window holds at least the first of these, and more as long as the picker's logit is above the floor.
LEAST_DIAGNOSIS_TOKENS, MOST_DIAGNOSIS_TOKENS = 152, 368
_DIAGNOSIS_FLOOR = -2.5
# Cutting a report this short would save little, and might cut off a negation.
WHOLE_REPORT_TOKENS = 208
QUESTION_TOKENS = 256
# The rest of a window is for the separators between its passages.
_FULLEST_WINDOW = 480
# A question whose best token scores below this has no passage worth reading.
_ANSWER_FLOOR = -3.0


@dataclass(frozen=True)
class Window:
    """Passages joined into one input of the encoder."""

    ids: Array
    # For each of `ids`, its place among the report's tokens; -1 for a separator.
    sources: Array
    # 1 for each token that begins a line.
    line_starts: Array

    @classmethod
    def of(cls, ids: Array, line_starts: Array, chosen: Array, opener: int, separator: int) -> "Window":
        (places,) = chosen.nonzero()
        # Each token moves up by the opener, and by a separator for each gap before it.
        slots = np.arange(1, len(places) + 1)
        slots[1:] += (places[1:] - places[:-1] > 1).cumsum()
        sources = np.full(slots.max(initial=0) + 2, -1)
        sources[slots] = places
        sources = sources[:MAX_WINDOW_TOKENS]
        sources[-1] = -1
        inside = sources >= 0
        window_ids = np.where(inside, ids[sources], separator)
        window_ids[0] = opener
        return cls(window_ids, sources, line_starts[sources] * inside)


def first_passages(diagnosis_scores: Array, answers: Array, least: int) -> Array:
    """A mask of a report's first window: the diagnosis, then the answers to any questions."""
    chosen = diagnosis_passages(diagnosis_scores, np.ones(len(diagnosis_scores), dtype=bool), least)
    room = min(QUESTION_TOKENS, _FULLEST_WINDOW - int(chosen.sum()))
    return chosen | answer_passages(answers, ~chosen, room)


def diagnosis_passages(scores: Array, unread: Array, least: int = LEAST_DIAGNOSIS_TOKENS) -> Array:
    """A mask of the best unread tokens. The better a token, the more of its surroundings come with it."""
    if len(scores) <= WHOLE_REPORT_TOKENS:
        return unread.copy()
    spread = _spread(np.where(unread, scores, -np.inf), margin=3, slope=0.5)
    wanted = int(np.count_nonzero(spread[unread] > _DIAGNOSIS_FLOOR))
    return _best(spread, unread, min(max(wanted, least), MOST_DIAGNOSIS_TOKENS))


def answer_scores(scores: Array) -> Array:
    """One score for each token, from a row for each question. Every question's best token gets 0, and others less."""
    peaks = scores.max(axis=1, keepdims=True)
    return np.asarray(np.where(scores > _ANSWER_FLOOR, scores - peaks, -np.inf).max(axis=0, initial=-np.inf))


def answer_passages(scores: Array, unread: Array, budget: int) -> Array:
    """The same mask for the answers to questions, from `answer_scores`."""
    if scores.max() == -np.inf:
        return np.zeros(len(scores), dtype=bool)
    spread = _spread(scores, margin=4, slope=1.5)
    return _best(spread, unread & (spread > -7), budget)


def _spread(scores: Array, margin: int, slope: float) -> Array:
    """Each token lends its score to those within `margin`, and less by `slope` to each one further away."""
    plateau = scores.copy()
    for _ in range(margin):
        pairs = np.maximum(plateau[1:], plateau[:-1])
        plateau[:-1] = pairs
        np.maximum(plateau[1:], pairs, out=plateau[1:])
    ramp = slope * np.arange(len(scores))
    from_before = np.maximum.accumulate(plateau + ramp) - ramp
    from_after = np.maximum.accumulate((plateau - ramp)[::-1])[::-1] + ramp
    # Rounded, so that the ramp's float error cannot break a plateau apart.
    return np.asarray(np.maximum(from_before, from_after).round(4))


def _best(scores: Array, allowed: Array, budget: int) -> Array:
    """Of equal scores, the earliest."""
    candidates = scores[allowed]
    if len(candidates) <= budget:
        return allowed.copy()
    if not budget:
        return np.zeros(len(scores), dtype=bool)
    candidates.partition(-budget)
    chosen: Array = allowed & (scores > candidates[-budget])
    (tied,) = (allowed & (scores == candidates[-budget])).nonzero()
    chosen[tied[: budget - np.count_nonzero(chosen)]] = True
    return chosen


def question_bags(questions: Sequence[Array]) -> Array:
    """The questions' token ids as the picker takes them: one row each, filled up with -1."""
    bags = np.full((len(questions), max(map(len, questions))), -1)
    for bag, ids in zip(bags, questions, strict=True):
        bag[: len(ids)] = ids
    return bags
