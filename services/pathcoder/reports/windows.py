"""Picks the passages of a report, and has the encoder and the tagger read them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pathcoder.bundle import Bundle
from pathcoder.graph import Array, Device, Encoder, Graph, encode, softmax
from pathcoder.reports.passages import (
    LEAST_DIAGNOSIS_TOKENS,
    MOST_DIAGNOSIS_TOKENS,
    Window,
    answer_scores,
    diagnosis_passages,
    first_passages,
)
from pathcoder.reports.questions import PROCEDURES, VERDICTS

MASKED = -1e4
_MAX_WINDOWS = 8
# The picker's logits: a report is not cleared until all above the first is read, nor coded with the second unread.
_MIGHT_BE_DIAGNOSIS = -5.0
_LOOKS_LIKE_DIAGNOSIS = 1.0
# Short passages do for a plain cancer. Anything less sure may hang on a negation or a heading that they cut off.
_PLAIN_TUMOR = 0.98
# A long report is scored in pieces, to bound the memory. The overlap is as far as the picker's layers reach.
_PIECE_TOKENS, _OVERLAP = 8192, 64
_SURE_PROCEDURE = 0.5


@dataclass(frozen=True)
class TaggedWindow:
    """What the encoder and the tagger make of one window."""

    window: Window
    hidden: Array
    mention_logits: Array
    main_logits: Array
    links: Array
    verdict: dict[str, float]
    procedure: str

    @property
    def has_tumor(self) -> bool:
        return self.verdict["tumor"] + self.verdict["doubtful"] > 0.5 or self.mention_logits.max() > 0


class WindowReader:
    def __init__(self, bundle: Bundle, device: Device, encoder: Encoder, frame: Sequence[int]) -> None:
        """`frame` has the ids of the opener and the separator."""
        # cuDNN plans a convolution anew for each length of report, which takes a hundred times as long as running it.
        self._picker = Graph.load(bundle, "reports/picker", "cpu")
        self._tagger = Graph.load(bundle, "reports/tagger", device)
        self._encoder, self._frame = encoder, frame

    def read(self, ids: Array, line_starts: Array, bags: Array) -> tuple[TaggedWindow, bool]:
        """The window that decides, and whether diagnoses were left out of it.

        `bags` has the tokens of the questions whose answers should be read too. Its first row is not looked for.
        """

        def tagged(chosen: Array) -> TaggedWindow:
            return self._tagged(Window.of(ids, line_starts, chosen, *self._frame))

        diagnosis_scores, answers = self._scores(ids, bags)
        read = first_passages(diagnosis_scores, answers, LEAST_DIAGNOSIS_TOKENS)
        first = tagged(read)
        if first.verdict["tumor"] < _PLAIN_TUMOR:
            wider = first_passages(diagnosis_scores, answers, MOST_DIAGNOSIS_TOKENS)
            if (wider & ~read).any():
                read, first = wider, tagged(wider)
        if first.has_tumor:
            return first, bool((diagnosis_scores[~read] > _LOOKS_LIKE_DIAGNOSIS).any())
        for _ in range(_MAX_WINDOWS - 1):
            if not (diagnosis_scores[~read] > _MIGHT_BE_DIAGNOSIS).any():
                break
            chosen = diagnosis_passages(diagnosis_scores, ~read, MOST_DIAGNOSIS_TOKENS)
            if (later := tagged(chosen)).has_tumor:
                return later, True
            read |= chosen
        return first, bool((diagnosis_scores[~read] > _MIGHT_BE_DIAGNOSIS).any())

    def _scores(self, ids: Array, bags: Array) -> tuple[Array, Array]:
        """How much each token matters to the diagnosis, and to the questions."""
        diagnosis_scores, answers = [], []
        for start in range(0, len(ids), _PIECE_TOKENS):
            before = min(start, _OVERLAP)
            piece = ids[None, start - before : start + _PIECE_TOKENS + _OVERLAP]
            scores = self._picker(ids=piece, question_bags=bags)[0][0, :, before : before + _PIECE_TOKENS]
            diagnosis_scores.append(scores[0].copy())
            answers.append(answer_scores(scores[2:]))
        return np.concatenate(diagnosis_scores), np.concatenate(answers)

    def _tagged(self, window: Window) -> TaggedWindow:
        hidden = encode(self._encoder, window.ids, window.line_starts)
        # Bundles before format 4 lack the procedure and the last verdict.
        mentions, main, links, verdicts, *procedures = (each[0] for each in self._tagger(hidden=hidden[None]))
        verdict = dict.fromkeys(VERDICTS, 0.0) | dict(zip(VERDICTS, softmax(verdicts).tolist(), strict=False))
        mentions, main = (np.where(window.sources >= 0, each, MASKED) for each in (mentions, main))
        return TaggedWindow(
            window, hidden, mentions, main, links, verdict, _procedure(*procedures) if procedures else ""
        )


def _procedure(token_logits: Array) -> str:
    """Every token speaks for each procedure, and "not shown" has the logit 0."""
    weights = np.concatenate(([1], np.exp(token_logits.astype(np.float64)).sum(axis=0)))
    return PROCEDURES[weights.argmax()] if weights.max() > _SURE_PROCEDURE * weights.sum() else ""
