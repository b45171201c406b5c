"""The extractor: picks a report's passages, reads them once, and answers every question from that pass."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

from pathcoder.bundle import Bundle
from pathcoder.graph import Array, Batching, Device, Graph, encode, sigmoid, softmax, unbatched
from pathcoder.limits import MAX_EVIDENCE_CHARS
from pathcoder.reports.mentions import MAX_TUMORS, best_run, group_mentions, runs
from pathcoder.reports.passages import (
    LEAST_DIAGNOSIS_TOKENS,
    MOST_DIAGNOSIS_TOKENS,
    Window,
    diagnosis_passages,
    first_passages,
)
from pathcoder.reports.questions import CORE_QUESTIONS, SIDES, VERDICTS
from pathcoder.reports.tokens import ReportTokenizer, Tokens
from pathcoder.timing import stage
from pathcoder.v1 import extractor_pb2 as pb

MAX_QUESTION_TOKENS = 48
_MAX_WINDOWS = 8
# The picker's logits: a report is not cleared until all above the first is read, nor coded with the second unread.
_MIGHT_BE_DIAGNOSIS = -5.0
_LOOKS_LIKE_DIAGNOSIS = 1.0
# Short passages do for a plain cancer. Anything less sure may hang on a negation or a heading that they cut off.
_PLAIN_TUMOR = 0.99
_MASKED = -1e4


@dataclass(frozen=True)
class _Reading:
    """What the encoder and the tagger make of one window."""

    window: Window
    hidden: Array
    mention_logits: Array
    main_logits: Array
    links: Array
    verdict: dict[str, float]

    @property
    def has_tumor(self) -> bool:
        return self.verdict["tumor"] + self.verdict["doubtful"] > 0.5 or self.mention_logits.max() > 0


class ExtractorModel:
    def __init__(self, bundle: Bundle, device: Device = "cpu", batching: Batching = unbatched) -> None:
        self._version = bundle.version
        self._tokenizer = Tokenizer.from_buffer(bundle.read("reports/tokenizer.json"))
        self._opener, self._separator = self._tokenizer.encode("").ids
        # A report that spells "[SEP]" is still only text.
        self._tokenizer.encode_special_tokens = True
        self._tokenize = ReportTokenizer(self._tokenizer)
        # cuDNN plans a convolution anew for each length of report, which takes a hundred times as long as running it.
        self._picker = Graph.load(bundle, "reports/picker", "cpu")
        encoder, self._tagger, self._answerer = (
            Graph.load(bundle, f"reports/{name}", device) for name in ("encoder", "tagger", "answerer")
        )
        self._encoder, self.provider = batching(encoder), encoder.provider
        self._question = lru_cache(maxsize=256)(self._encode_question)

    def extract(self, request: pb.ExtractRequest) -> pb.ExtractResponse:
        return pb.ExtractResponse(model_version=self._version, extractions=map(self._extract, request.inquiries))

    def _extract(self, inquiry: pb.Inquiry) -> pb.Extraction:
        text = inquiry.text
        with stage("tokenize"):
            tokens = self._tokenize(text)
        if not len(tokens.ids):
            return pb.Extraction(verdict=pb.Verdict(no_diagnosis=1), tumors=[pb.ExtractedTumor()])
        with stage("inference"):
            questions = [self._question(each) for each in (*CORE_QUESTIONS.values(), *inquiry.questions)]
            reading, unread = self._read_report(tokens.ids, [ids for ids, _ in questions])
            groups = group_mentions(reading.mention_logits, reading.main_logits, reading.links)
            anchors = np.stack([group.anchor(reading.main_logits) for group in groups[:MAX_TUMORS]])
            (answer_logits,), (side_logits,), (contexts,), taught_logits = self._answerer(
                hidden=reading.hidden[None],
                mask=np.ones((1, len(reading.hidden)), dtype=np.float32),
                anchors=anchors[None],
                questions=np.stack([vector for _, vector in questions]),
            )
        answer_logits = np.where(reading.window.sources >= 0, answer_logits, _MASKED)
        spans = _SpanFinder(tokens, reading.window)
        tumors = []
        core = len(CORE_QUESTIONS)
        for group, logits, sides, context in zip(groups, answer_logits, softmax(side_logits), contexts, strict=False):
            site, histology, side_phrase = (spans.span(row, best_run(row)) for row in logits[:core])
            tumors.append(
                pb.ExtractedTumor(
                    confidence=group.confidence,
                    site=site,
                    histology=histology,
                    side_phrase=side_phrase,
                    side=SIDES[sides.argmax()],
                    side_confidence=sides.max(),
                    answers=map(spans.answer, logits[core:], sigmoid(taught_logits[core:])),
                    context=context.astype("<f4").tobytes(),
                )
            )
        unread = unread or any(group.confidence > 0.5 for group in groups[MAX_TUMORS:])
        return pb.Extraction(verdict=pb.Verdict(**reading.verdict), tumors=tumors, unread_diagnoses=unread)

    def _read_report(self, ids: Array, questions: list[Array]) -> tuple[_Reading, bool]:
        """The reading that decides, and whether diagnoses were left out of it."""
        (scores,) = self._picker(ids=ids[None], question_bags=question_bags(questions))[0]
        diagnosis_scores, question_scores = scores[0], scores[1 + len(CORE_QUESTIONS) :]
        read = first_passages(diagnosis_scores, question_scores, LEAST_DIAGNOSIS_TOKENS)
        first = self._read_window(ids, read)
        if first.verdict["tumor"] < _PLAIN_TUMOR:
            wider = first_passages(diagnosis_scores, question_scores, MOST_DIAGNOSIS_TOKENS)
            if (wider & ~read).any():
                read, first = wider, self._read_window(ids, wider)
        if first.has_tumor:
            return first, bool((diagnosis_scores[~read] > _LOOKS_LIKE_DIAGNOSIS).any())
        for _ in range(_MAX_WINDOWS - 1):
            if not (diagnosis_scores[~read] > _MIGHT_BE_DIAGNOSIS).any():
                break
            chosen = diagnosis_passages(diagnosis_scores, ~read, MOST_DIAGNOSIS_TOKENS)
            reading = self._read_window(ids, chosen)
            if reading.has_tumor:
                return reading, True
            read |= chosen
        return first, bool((diagnosis_scores[~read] > _MIGHT_BE_DIAGNOSIS).any())

    def _read_window(self, ids: Array, chosen: Array) -> _Reading:
        window = Window.of(ids, chosen, self._opener, self._separator)
        hidden = encode(self._encoder, window.ids)
        (mention_logits,), (main_logits,), (links,), (verdict_logits,) = self._tagger(hidden=hidden[None])
        verdict = dict(zip(VERDICTS, softmax(verdict_logits).tolist(), strict=True))
        mention_logits = np.where(window.sources >= 0, mention_logits, _MASKED)
        return _Reading(window, hidden, mention_logits, main_logits, links, verdict)

    def _encode_question(self, question: str) -> tuple[Array, Array]:
        ids = np.array(self._tokenizer.encode(question).ids[:MAX_QUESTION_TOKENS])
        return ids, encode(self._encoder, ids).mean(axis=0)


def question_bags(questions: list[Array]) -> Array:
    """The questions' token ids as the picker takes them: one row each, filled up with -1."""
    bags = np.full((len(questions), max(map(len, questions))), -1)
    for bag, ids in zip(bags, questions, strict=True):
        bag[: len(ids)] = ids
    return bags


@dataclass(frozen=True)
class _SpanFinder:
    """Maps runs of a window's tokens back to the report's characters."""

    tokens: Tokens
    window: Window

    def span(self, logits: Array, run: slice, weight: float = 1.0) -> pb.Span:
        first, last = (int(self.window.sources[place]) for place in (run.start, run.stop - 1))
        start, end = self.tokens.word_around(first)[0], self.tokens.word_around(last)[1]
        confidence = weight * float(sigmoid(logits[run].mean()))
        return pb.Span(start=start, end=min(end, start + MAX_EVIDENCE_CHARS), confidence=confidence)

    def answer(self, logits: Array, taught: float) -> pb.Answer:
        return pb.Answer(spans=[self.span(logits, run, taught) for run in runs(logits)] if taught > 0.5 else [])
