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
    # How much each token matters to the diagnosis, and to the questions.
    diagnosis_scores: Array
    answer_scores: Array

    def passages(self, least: int) -> Array:
        return first_passages(self.diagnosis_scores, self.answer_scores, least)

    def has_unread(self, read: Array, logit: float) -> bool:
        return bool((self.diagnosis_scores[~read] > logit).any())


class Reading(NamedTuple):
    # The window that decides.
    tagged: TaggedWindow
    unread_diagnoses: bool


class WindowReader:
    def __init__(self, bundle: Bundle, frame: Sequence[int]) -> None:
        """`frame` has the ids of the opener and the separator."""
        self._picker, self._tagger = Graph.load(bundle, "reports/picker"), Graph.load(bundle, "reports/tagger")
        self._frame = frame

    def scored(self, ids: Array, line_starts: Array, bags: Array) -> Report:
        """`bags` has the tokens of the questions whose answers should be read too. Its first row is not looked for."""
        diagnosis_scores, answers = [], []
        for start in range(0, len(ids), _PIECE_TOKENS):
            before = min(start, _OVERLAP)
            piece = ids[None, start - before : start + _PIECE_TOKENS + _OVERLAP]
            scores = self._picker(ids=piece, question_bags=bags)[0][0, :, before : before + _PIECE_TOKENS]
            diagnosis_scores.append(scores[0].copy())
            answers.append(answer_scores(scores[2:]))
        return Report(ids, line_starts, np.concatenate(diagnosis_scores), np.concatenate(answers))

    def glance(self, encoder: Encoder, reports: Sequence[Report]) -> list[Reading]:
        """One short window of each."""
        chosen = [each.passages(LEAST_DIAGNOSIS_TOKENS) for each in reports]
        tagged = self._read(encoder, list(map(self._window, reports, chosen)))
        return [
            Reading(window, report.has_unread(read, _LOOKS_LIKE_DIAGNOSIS))
            for report, read, window in zip(reports, chosen, tagged, strict=True)
        ]

    def read(self, encoder: Encoder, reports: Sequence[Report], least: int) -> list[Reading]:
        """In rounds: every report's first window, of `least` tokens or more, then the second of those that want one."""
        plans = [self._plan(each, least) for each in reports]
        wanted, readings = dict(enumerate(map(next, plans))), {}
        while wanted:
            for place, tagged in zip(list(wanted), self._read(encoder, list(wanted.values())), strict=True):
                try:
                    wanted[place] = plans[place].send(tagged)
                except StopIteration as done:
                    readings[place] = done.value
                    del wanted[place]
        return [readings[place] for place in range(len(reports))]

    def _plan(self, report: Report, least: int) -> Generator[Window, TaggedWindow, Reading]:
        """Yields each window that it wants read, and is sent what was made of it."""
        read = report.passages(least)
        first = yield self._window(report, read)
        if first.verdict["tumor"] < _PLAIN_TUMOR:
            wider = report.passages(MOST_DIAGNOSIS_TOKENS)
            if (wider & ~read).any():
                read, first = wider, (yield self._window(report, wider))
        if first.has_tumor:
            return Reading(first, report.has_unread(read, _LOOKS_LIKE_DIAGNOSIS))
        for _ in range(_MAX_WINDOWS - 1):
            if not report.has_unread(read, _MIGHT_BE_DIAGNOSIS):
                break
            chosen = diagnosis_passages(report.diagnosis_scores, ~read, MOST_DIAGNOSIS_TOKENS)
            if (later := (yield self._window(report, chosen))).has_tumor:
                return Reading(later, True)
            read |= chosen
        return Reading(first, report.has_unread(read, _MIGHT_BE_DIAGNOSIS))

    def _window(self, report: Report, chosen: Array) -> Window:
        return Window.of(report.ids, report.line_starts, chosen, *self._frame)

    def _read(self, encoder: Encoder, windows: Sequence[Window]) -> list[TaggedWindow]:
        encoded = encoder.encode([TokenSequence(each.ids, each.line_starts) for each in windows]) if windows else []
        return list(map(self._tagged, windows, encoded))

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
