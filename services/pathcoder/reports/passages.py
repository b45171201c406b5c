"""Chooses the passages of a report that the encoder reads, from the picker's score for each token."""

from dataclasses import dataclass

import numpy as np

from pathcoder.graph import Array

MAX_WINDOW_TOKENS = 512
# A window holds at least the first of these, and more as long as the picker's logit is above the floor.
LEAST_DIAGNOSIS_TOKENS, MOST_DIAGNOSIS_TOKENS = 152, 368
_DIAGNOSIS_FLOOR = -1.0
# Cutting a report this short would save little, and might cut off a negation.
WHOLE_REPORT_TOKENS = 208
QUESTION_TOKENS = 112
# A question whose best token scores below this has no passage worth reading.
_ANSWER_FLOOR = -2.0


@dataclass(frozen=True)
class Window:
    """Passages joined into one input of the encoder."""

    ids: Array
    # For each of `ids`, its place among the report's tokens; -1 for a separator.
    sources: Array

    @classmethod
    def of(cls, ids: Array, chosen: Array, opener: int, separator: int) -> "Window":
        places = np.flatnonzero(chosen)
        sources = np.insert(places, np.flatnonzero(np.diff(places) > 1) + 1, -1)[: MAX_WINDOW_TOKENS - 2]
        sources = np.concatenate(([-1], sources, [-1]))
        window_ids = np.full(len(sources), separator)
        window_ids[sources >= 0] = ids[sources[sources >= 0]]
        window_ids[0] = opener
        return cls(window_ids, sources)


def first_passages(diagnosis_scores: Array, question_scores: Array, least: int) -> Array:
    """A mask of a report's first window: the diagnosis, then the answers to any questions."""
    chosen = diagnosis_passages(diagnosis_scores, np.ones(len(diagnosis_scores), dtype=bool), least)
    return chosen | question_passages(question_scores, ~chosen) if len(question_scores) else chosen


def diagnosis_passages(scores: Array, unread: Array, least: int = LEAST_DIAGNOSIS_TOKENS) -> Array:
    """A mask of the best unread tokens. The better a token, the more of its surroundings come with it."""
    if len(scores) <= WHOLE_REPORT_TOKENS:
        return unread.copy()
    spread = _spread(np.where(unread, scores, -np.inf), margin=3, slope=0.5)
    wanted = int(np.count_nonzero(spread[unread] > _DIAGNOSIS_FLOOR))
    return _best(spread, unread, min(max(wanted, least), MOST_DIAGNOSIS_TOKENS))


def question_passages(scores: Array, unread: Array, budget: int = QUESTION_TOKENS) -> Array:
    """The same for answers, from one row of scores per question. Every question's best passage comes first."""
    peaks = scores.max(axis=1, keepdims=True)
    relative = np.where(scores > _ANSWER_FLOOR, scores - peaks, -np.inf).max(axis=0)
    spread = _spread(relative, margin=4, slope=1.5)
    return _best(spread, unread & (spread > -7), budget)


def _spread(scores: Array, margin: int, slope: float) -> Array:
    """Each token lends its score to those within `margin`, and less by `slope` to each one further away."""
    padded = np.pad(scores, margin, constant_values=-np.inf)
    plateau = np.max([padded[shift : shift + len(scores)] for shift in range(2 * margin + 1)], axis=0)
    ramp = slope * np.arange(len(scores))
    from_before = np.maximum.accumulate(plateau + ramp) - ramp
    from_after = np.maximum.accumulate((plateau - ramp)[::-1])[::-1] + ramp
    # Rounded, so that the ramp's float error cannot break a plateau apart.
    return np.asarray(np.maximum(from_before, from_after).round(4))


def _best(scores: Array, allowed: Array, budget: int) -> Array:
    candidates = np.flatnonzero(allowed)
    chosen = np.zeros(len(scores), dtype=bool)
    chosen[candidates[np.argsort(-scores[candidates], kind="stable")[:budget]]] = True
    return chosen
