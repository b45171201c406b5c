"""Picks the passages of a report, and has the encoder and the tagger read them."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pathcoder.bundle import Bundle
from pathcoder.graph import Array, Encoder, Graph, TokenSequence, softmax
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


class Report(NamedTuple):
    ids: Array
    line_starts: Array
    # The tokens of the questions whose answers should be read too. The first row is not looked for.
    bags: Array


class Reading(NamedTuple):
    # The window that decides.
    tagged: TaggedWindow
    unread_diagnoses: bool


class WindowReader:
    def __init__(self, bundle: Bundle, encoder: Encoder, frame: Sequence[int]) -> None:
        """`frame` has the ids of the opener and the separator."""
        self._picker, self._tagger = Graph.load(bundle, "reports/picker"), Graph.load(bundle, "reports/tagger")
        self._encoder, self._frame = encoder, frame

    def read(self, reports: Sequence[Report]) -> list[Reading]:
        """In rounds: the encoder reads every report's first window, then the second of those that want one."""
        scores = [self._scores(each.ids, each.bags) for each in reports]
        plans = [self._plan(report, *each) for report, each in zip(reports, scores, strict=True)]
        wanted, readings = dict(enumerate(map(next, plans))), {}
        while wanted:
            encoded = self._encoder.encode([TokenSequence(each.ids, each.line_starts) for each in wanted.values()])
            for place, hidden in zip(list(wanted), encoded, strict=True):
                try:
                    wanted[place] = plans[place].send(self._tagged(wanted.pop(place), hidden))
                except StopIteration as done:
                    readings[place] = done.value
        return [readings[place] for place in range(len(reports))]

    def _plan(
        self, report: Report, diagnosis_scores: Array, answers: Array
    ) -> Generator[Window, TaggedWindow, Reading]:
        """Yields each window that it wants read, and is sent what was made of it."""

        def window(chosen: Array) -> Window:
            return Window.of(report.ids, report.line_starts, chosen, *self._frame)

        read = first_passages(diagnosis_scores, answers, LEAST_DIAGNOSIS_TOKENS)
        first = yield window(read)
        if first.verdict["tumor"] < _PLAIN_TUMOR:
            wider = first_passages(diagnosis_scores, answers, MOST_DIAGNOSIS_TOKENS)
            if (wider & ~read).any():
                read, first = wider, (yield window(wider))
        if first.has_tumor:
            return Reading(first, bool((diagnosis_scores[~read] > _LOOKS_LIKE_DIAGNOSIS).any()))
        for _ in range(_MAX_WINDOWS - 1):
            if not (diagnosis_scores[~read] > _MIGHT_BE_DIAGNOSIS).any():
                break
            chosen = diagnosis_passages(diagnosis_scores, ~read, MOST_DIAGNOSIS_TOKENS)
            if (later := (yield window(chosen))).has_tumor:
                return Reading(later, True)
            read |= chosen
        return Reading(first, bool((diagnosis_scores[~read] > _MIGHT_BE_DIAGNOSIS).any()))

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

    def _tagged(self, window: Window, hidden: Array) -> TaggedWindow:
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
