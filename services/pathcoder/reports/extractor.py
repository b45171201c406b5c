"""The extractor: reads a report's passages once, and answers every question and finding from that pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

from pathcoder.bundle import Bundle
from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.findings.rows import POINTER, row_name
from pathcoder.findings.values import Rows, Value, values_in_name
from pathcoder.graph import Array, Graph, LoadEncoder, encode, sigmoid, softmax
from pathcoder.limits import MAX_EVIDENCE_CHARS
from pathcoder.phrase import Span
from pathcoder.reports.calibration import Calibration
from pathcoder.reports.layout import line_starts, without_furniture, without_replaced_diagnosis
from pathcoder.reports.mentions import MAX_TUMORS, best_run, group_mentions, named_group, rivals_of, runs
from pathcoder.reports.passages import Window, question_bags
from pathcoder.reports.questions import CORE_QUESTIONS, MAX_QUESTION_TOKENS, SIDES
from pathcoder.reports.tokens import ReportTokenizer, Tokens
from pathcoder.reports.windows import MASKED, Report, TaggedWindow, WindowReader
from pathcoder.timing import stage
from pathcoder.v1 import extractor_pb2 as pb

_CORE = len(CORE_QUESTIONS)


@dataclass
class _Case:
    inquiry: pb.Inquiry
    # Without its pages' headers and footers.
    text: str
    tokens: Tokens
    # Those of the inquiry's that the reader gives.
    findings: Sequence[str]
    extraction: pb.Extraction


class ExtractorModel:
    def __init__(self, bundle: Bundle, load_encoder: LoadEncoder = Graph.load) -> None:
        self._version = bundle.version
        self._tokenizer = Tokenizer.from_buffer(bundle.read("reports/tokenizer.json"))
        frame = self._tokenizer.encode("").ids
        # A report that spells "[SEP]" is still only text.
        self._tokenizer.encode_special_tokens = True
        self._tokenize = ReportTokenizer(self._tokenizer)
        self._encoder, self._answerer = load_encoder(bundle, "reports/encoder"), Graph.load(bundle, "reports/answerer")
        self.provider = self._encoder.provider
        self._windows = WindowReader(bundle, self._encoder, frame)
        self.calibration = Calibration.load(bundle)
        rows = bundle.read_json("reports/network.json").get("finding_rows", ())
        self._rows = {name: place for place, name in enumerate(rows)}
        self._reader = Graph.load(bundle, "reports/reader") if rows else None
        # Bundles before format 4 have no finding reader, so the built-in one reads their tumours' findings.
        self._stand_in = None if rows else ExtractorModel(Bundle())
        self._vector = lru_cache(maxsize=256)(self._question_vector)
        self._bags = lru_cache(maxsize=64)(self._question_bags)

    def extract(self, request: pb.ExtractRequest) -> pb.ExtractResponse:
        return pb.ExtractResponse(model_version=self._version, extractions=self._extract(request.inquiries))

    def _extract(self, inquiries: Sequence[pb.Inquiry]) -> list[pb.Extraction]:
        """Each step is done for all before the next begins, which keeps its code and weights in the CPU's caches."""
        if not inquiries:
            return []
        with stage("tokenize"):
            cases = [self._case(each) for each in inquiries]
        with stage("inference"):
            readable = [each for each in cases if len(each.tokens.ids)]
            readings = self._windows.read([self._report(each) for each in readable])
            for case, (tagged, unread) in zip(readable, readings, strict=True):
                places = _Places(case.text, case.tokens, tagged.window)
                case.extraction = self._tumors(tagged, places, case.inquiry.questions, case.findings)
                case.extraction.unread_diagnoses |= unread
        if self._stand_in:
            lacking = [each for each in readable if DECLARATIONS.keys() & each.inquiry.findings]
            others = self._stand_in._extract([pb.Inquiry(text=c.text, findings=c.inquiry.findings) for c in lacking])
            for case, other in zip(lacking, others, strict=True):
                _borrow_findings(case.extraction, other)
        return [each.extraction for each in cases]

    def _case(self, inquiry: pb.Inquiry) -> _Case:
        text = without_replaced_diagnosis(without_furniture(inquiry.text))
        findings = [name for name in inquiry.findings if name in DECLARATIONS] if self._reader else []
        nothing = pb.Extraction(verdict=pb.Verdict(no_diagnosis=1), tumors=[pb.ExtractedTumor()])
        return _Case(inquiry, text, self._tokenize(text), findings, nothing)

    def _report(self, case: _Case) -> Report:
        bags = self._bags((*case.inquiry.questions, *(DECLARATIONS[name].questions[0] for name in case.findings)))
        return Report(case.tokens.ids, line_starts(case.text, case.tokens.starts), bags)

    def _tumors(
        self, tagged: TaggedWindow, places: "_Places", questions: Sequence[str], findings: Sequence[str]
    ) -> pb.Extraction:
        groups = group_mentions(tagged.mention_logits, tagged.main_logits, tagged.links)
        is_known = tagged.verdict["known_cancer"] > tagged.verdict["benign"] and not tagged.has_tumor
        if is_known:
            groups = [named_group(tagged.main_logits, groups[0])]
        extraction = pb.Extraction(
            verdict=pb.Verdict(**tagged.verdict),
            procedure=tagged.procedure,
            unread_diagnoses=any(group.confidence > 0.5 for group in groups[MAX_TUMORS:]),
        )
        groups = groups[:MAX_TUMORS]
        anchors = np.stack([group.anchor(tagged.main_logits) for group in groups])
        inputs = {
            "hidden": tagged.hidden[None],
            "mask": np.ones((1, len(tagged.hidden)), dtype=np.float32),
            "anchors": anchors[None],
            "rivals": rivals_of(groups, anchors)[None],
            "questions": np.stack([self._vector(each) for each in (*CORE_QUESTIONS.values(), *questions)]),
        }
        (answer_logits,), (side_logits,), (contexts,), taught = _run(self._answerer, inputs)
        for group, logits, sides, context in zip(
            groups, places.masked(answer_logits), softmax(side_logits), contexts, strict=True
        ):
            site, histology, side_phrase = (places.span(row, best_run(row)) for row in logits[:_CORE])
            extraction.tumors.add(
                confidence=group.confidence,
                site=site,
                histology=histology,
                site_words=places.words(logits[0]),
                histology_words=places.words(logits[1]),
                side_phrase=side_phrase,
                side=SIDES[sides.argmax()],
                side_confidence=sides.max(),
                answers=map(places.answer, logits[_CORE:], sigmoid(taught[_CORE:])),
                context=context.astype("<f4").tobytes(),
            )
        if self._reader and (findings or questions) and (is_known or tagged.has_tumor):
            count = 1 + sum(group.confidence > 0.5 for group in groups[1:])
            inputs |= {name: inputs[name][:, :count] for name in ("anchors", "rivals")}
            (row_logits,), topic_logits = _run(self._reader, inputs)
            topics = [self._topic(each) for each in topic_logits[_CORE:]]
            for tumor, logits in zip(extraction.tumors, places.masked(row_logits), strict=False):
                rows = Rows(logits, self._rows, places.text, places.word_around)
                values = rows.values([*findings, *filter(None, topics)])
                for name, each in values_in_name(places.text, tumor.histology.start, tumor.confidence).items():
                    values[name] = max(values.get(name, each), each, key=lambda value: value.chance)
                self._fill(tumor, values, findings, topics)
        return extraction

    def _fill(
        self, tumor: pb.ExtractedTumor, values: dict[str, Value], findings: Sequence[str], topics: Sequence[str]
    ) -> None:
        """A question that asks for a finding is answered with its evidence, unless it was taught apart."""
        for name, (value, (start, end), chance) in values.items():
            confidence = self.calibration.finding_confidence(chance)
            if confidence < self.calibration.least_finding_confidence:
                continue
            span = pb.Span(start=start, end=min(end, start + MAX_EVIDENCE_CHARS), confidence=confidence)
            if name in findings:
                tumor.findings[name].CopyFrom(pb.Value(value=value, span=span))
            for answer, topic in zip(tumor.answers, topics, strict=True):
                if topic == name and not answer.spans:
                    answer.spans.append(span)

    def _topic(self, logits: Array) -> str:
        """The finding that a question asks for, if any. "None" has the logit 0."""
        chances = softmax(np.append(logits, 0))
        pointers = ((name, self._rows.get(row_name(name, POINTER))) for name in DECLARATIONS)
        return next((name for name, row in pointers if row is not None and chances[row] > 0.5), "")

    def _question_ids(self, question: str) -> Array:
        return np.array(self._tokenizer.encode(question).ids[:MAX_QUESTION_TOKENS])

    def _question_vector(self, question: str) -> Array:
        return np.asarray(encode(self._encoder, self._question_ids(question)).mean(axis=0))

    def _question_bags(self, questions: tuple[str, ...]) -> Array:
        # The picker takes no fewer than one.
        return question_bags([self._question_ids(each) for each in (CORE_QUESTIONS["site"], *questions)])


def _run(graph: Graph, inputs: dict[str, Array]) -> list[Array]:
    return graph(**{name: inputs[name] for name in graph.input_names})


def _borrow_findings(extraction: pb.Extraction, other: pb.Extraction) -> None:
    """Two models' tumours are the same where each has only one, or where they name it by the same words."""
    extraction.procedure = other.procedure
    own, others = (
        [one.tumors[0], *(each for each in one.tumors[1:] if each.confidence > 0.5)] for one in (extraction, other)
    )
    for tumor in own:
        for twin in others:
            overlaps = twin.histology.start < tumor.histology.end and tumor.histology.start < twin.histology.end
            if overlaps or len(own) == len(others) == 1:
                tumor.findings.MergeFrom(twin.findings)


@dataclass(frozen=True)
class _Places:
    """Maps a window's tokens back to the report's characters."""

    text: str
    tokens: Tokens
    window: Window

    def masked(self, logits: Array) -> Array:
        return np.where(self.window.sources >= 0, logits, np.float32(MASKED))

    def word_around(self, token: int) -> Span:
        return self.tokens.word_around(int(self.window.sources[token]))

    def span(self, logits: Array, run: slice, weight: float = 1.0) -> pb.Span:
        start, end = self.word_around(run.start)[0], self.word_around(run.stop - 1)[1]
        confidence = weight * float(sigmoid(logits[run].mean()))
        return pb.Span(start=start, end=min(end, start + MAX_EVIDENCE_CHARS), confidence=confidence)

    def words(self, logits: Array) -> str:
        """The best two phrases, since an organ and its subsite often stand apart."""
        spans = [
            (self.word_around(run.start)[0], self.word_around(run.stop - 1)[1])
            for run in runs(logits)[:2] or [best_run(logits)]
        ]
        return ", ".join(" ".join(self.text[start:end].split())[:MAX_EVIDENCE_CHARS] for start, end in spans)

    def answer(self, logits: Array, taught: float) -> pb.Answer:
        return pb.Answer(spans=[self.span(logits, run, taught) for run in runs(logits)] if taught > 0.5 else [])
