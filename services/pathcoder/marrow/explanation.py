"""Finds the words whose removal lowers a label most, without trying every word.

The model's tokens say where to look. The likeliest words are then left out one at a time, so each fall that is
reported is exact, and only a word that was never tried can be missed.
"""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pathcoder.graph import Array, softmax
from pathcoder.marrow.labels import NORMAL
from pathcoder.phrase import Span
from pathcoder.v1.aspirate_pb2 import TextScore

# Such a word turns its neighbour's meaning round, and no token's own score shows that.
_TURNING = re.compile(r"no|not|none|nil|without|absent|negative|0|increased|reduced|decreased", re.IGNORECASE)
_FILLER = re.compile(r"an?|the|of|in|and|with|is|are|was|were|to|for|on|by|at|or", re.IGNORECASE)
_TURNING_WEIGHT, _TURNING_WEIGHT_FOR_NORMAL, _FILLER_WEIGHT = 1.2, 2.6, -2.1
_FIRST_ROUND, _LATER_ROUND, _MOST_TRIED = 3, 2, 25
# A fall of this much, once found, makes it e times less likely that another word beats it.
_CONVINCING_FALL = 2
_WORTH_TRYING = 0.003


def guessed_promise(logits: Array, hidden: Array, tokens: Sequence[str], names: Sequence[str]) -> Array:
    """How likely each token is to matter to each label, [token, label], on the scale of logits.

    This is for a model without a pointer. `logits` are each token's own, with "is a marrow" last. The weights were
    fitted to full knockouts of development and generated cases.
    """
    labels, is_marrow = logits[:, :-1], logits[:, -1:]
    padded = np.pad(labels, ((2, 2), (0, 0)), mode="edge")
    nearby = np.max([padded[shift : shift + len(labels)] for shift in range(5)], axis=0)
    oddness = np.linalg.norm(hidden - hidden.mean(axis=0), axis=1, keepdims=True)
    any_label = labels.max(axis=1, keepdims=True)
    signs = ((0.8, labels), (0.23, nearby), (0.6, oddness), (-0.67, is_marrow), (-0.6, any_label))
    standing = sum(weight * (each - each.mean(axis=0)) / (each.std(axis=0) + 1e-6) for weight, each in signs)
    peak = labels.max(axis=0)
    turns, fills = (np.array([[bool(kind.fullmatch(token))] for token in tokens]) for kind in (_TURNING, _FILLER))
    turning = [_TURNING_WEIGHT_FOR_NORMAL if name == NORMAL else _TURNING_WEIGHT for name in names]
    wording = turns * turning + fills * _FILLER_WEIGHT
    return np.asarray(standing + wording + 0.86 * np.exp(labels - peak) + 0.38 * np.exp(nearby - peak))


def word_chances(places: Mapping[Span, Span], score: TextScore, column: int) -> Array:
    """The chance that each word of `places` is the label's strongest."""
    promise = list(score.pointers[column].weights) or [0.0] * len(score.token_starts)
    bounds = np.searchsorted(score.token_starts, list(places.values())).tolist()
    return softmax(np.array([max(promise[first:after], default=min(promise, default=0)) for first, after in bounds]))


def strongest_falls(chances: Array, falls: Callable[[Sequence[int]], Array]) -> dict[int, Array]:
    """Each tried word's fall for each label. `chances` is [label, word], and `falls` tries some words."""
    tried: dict[int, Array] = {}
    best = np.zeros(len(chances))
    while len(tried) < _MOST_TRIED:
        worth = np.exp(-best / _CONVINCING_FALL) @ chances
        untried = [word for word in np.argsort(-worth, kind="stable").tolist() if word not in tried]
        words = [word for word in untried[:_LATER_ROUND] if worth[word] >= _WORTH_TRYING]
        if not (words := words if tried else untried[:_FIRST_ROUND]):
            break
        tried.update(zip(words, falls(words), strict=True))
        best = np.max([best, *tried.values()], axis=0)
    return tried


def falls_of(whole: TextScore, without: Sequence[TextScore]) -> Array:
    """How far each label's log-odds fall, [word, label].

    Probabilities would show nothing where two words each suffice, since they stay close to 1.
    """
    chances = np.clip([score.probabilities for score in (whole, *without)], 1e-12, 1 - 1e-12)
    log_odds = np.log(chances / (1 - chances))
    return np.asarray(log_odds[0] - log_odds[1:])
