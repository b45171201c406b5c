"""Turns examples into the tensors of one training step."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.findings.rows import POINTER, row_name
from pathcoder.graph import Array
from pathcoder.reports.coder import MAX_DESCRIPTION_TOKENS, description_text
from pathcoder.reports.layout import line_starts
from pathcoder.reports.passages import MAX_WINDOW_TOKENS
from pathcoder.reports.questions import CORE_QUESTIONS, MAX_QUESTION_TOKENS, PROCEDURES, SIDES, VERDICTS
from pathcoder_training.encoder import padded
from pathcoder_training.findings.targets import FindingTargets
from pathcoder_training.loop import Batch
from pathcoder_training.reports.draws import Draws
from pathcoder_training.reports.example import Example, Span, Tumor
from pathcoder_training.reports.noise import with_noise
from pathcoder_training.reports.picking import Tokens, own_questions
from pathcoder_training.reports.wordings import Wordings
from pathcoder_training.terminology.labels import Labels

UNKNOWN = -100
_UNTAUGHT_QUESTIONS, _FINDING_QUESTIONS = 1, 2
# Any of a label's codes is right, but the best one should come first.
_BEST_CODE_SHARE = 0.4


class _Questions(NamedTuple):
    ids: list[list[int]]
    # Whether the answerer should answer each.
    taught: list[float]
    # The reader's row for the finding that each asks for, or one past the last row for no finding.
    topics: list[int]


@dataclass(frozen=True)
class Batcher:
    tokenizer: Tokenizer
    labels: Labels
    draws: Draws
    wordings: Wordings
    # The names of the finding reader's rows.
    rows: Sequence[str]

    def __call__(self, rng: random.Random, examples: Sequence[Example], term_count: int) -> Batch:
        """`term_count` more descriptions, made of terms alone, teach the coder every code."""
        opener, separator = self.tokenizer.encode("").ids
        tokens = [
            Tokens(self.tokenizer.encode(each.text, add_special_tokens=False), MAX_WINDOW_TOKENS - 2)
            for each in examples
        ]
        keys = [*CORE_QUESTIONS, *own_questions(examples)]
        questions = self._questions(rng, keys)
        framed = [np.concatenate(([opener], each.ids, [separator])) for each in tokens]
        ids, mask = padded([*framed, *questions.ids], multiple=32)
        targets, findings = _Targets(mask[: len(examples)].numpy(), keys), FindingTargets(self.rows, ids.shape[1])
        lines = torch.zeros_like(ids)
        descriptions, codes = [], list[tuple[Sequence[str], Sequence[str]]]()
        for row, (example, its_tokens) in enumerate(zip(examples, tokens, strict=True)):
            targets.add(rng, row, example, its_tokens)
            lines[row, 1 : 1 + len(its_tokens.ids)] = torch.from_numpy(
                line_starts(example.text, its_tokens.offsets[:, 0])
            )
            for tumor in example.tumors:
                findings.add(len(codes), tumor, example.text, its_tokens)
                descriptions.append(_description(rng, example.text, tumor))
                count = 1 if tumor.proved and rng.random() < _BEST_CODE_SHARE else None
                codes.append((tumor.sites[:count], tumor.histologies[:count]))
        for site, histology, sites, code in (self.draws.description(rng) for _ in range(term_count)):
            site, histology = (with_noise(rng, Example(each, None)).text for each in (site, histology))
            descriptions.append(description_text(site, histology))
            codes.append((sites, (code,)))
        description_ids, description_mask = self._encoded(descriptions, MAX_DESCRIPTION_TOKENS * 5 // 8)
        return (
            targets.tensors()
            | findings.tensors()
            | {
                "ids": ids,
                "mask": mask,
                "line_starts": lines * (ids != separator),
                "topics": torch.tensor(questions.topics),
                "procedures": torch.tensor(
                    [UNKNOWN if each.procedure is None else PROCEDURES.index(each.procedure) for each in examples]
                ),
                "verdicts": torch.tensor(
                    [VERDICTS.index(each.verdict) if each.verdict else UNKNOWN for each in examples]
                ),
                "taught": torch.tensor(questions.taught),
                "description_ids": description_ids,
                "description_mask": description_mask,
                "sites": self._acceptable([sites for sites, _ in codes], len(self.labels.sites)),
                "histologies": self._acceptable([each for _, each in codes], len(self.labels.histologies)),
            }
        )

    def _questions(self, rng: random.Random, keys: Sequence[str]) -> _Questions:
        """Those of `keys` come first, and are the ones whose answers are tagged."""
        taught = [self.wordings.taught(rng, key) for key in keys]
        # Among the many built-in questions, a new one would take long to count as taught.
        own = keys[len(CORE_QUESTIONS) :]
        taught += [self.wordings.taught(rng, rng.choice(own)) for _ in range(3 - len(own)) if own]
        untaught = [self.wordings.untaught(rng) for _ in range(_UNTAUGHT_QUESTIONS)]
        # The finding reader answers these, once it has told which finding is meant.
        names = [
            name for name in rng.sample(list(DECLARATIONS), _FINDING_QUESTIONS) if row_name(name, POINTER) in self.rows
        ]
        untaught += [self.wordings.taught(rng, name, plain_share=0.1) for name in names]
        topics = (
            [UNKNOWN] * len(taught)
            + [len(self.rows)] * _UNTAUGHT_QUESTIONS
            + [self.rows.index(row_name(name, POINTER)) for name in names]
        )
        questions = [self.tokenizer.encode(each).ids[:MAX_QUESTION_TOKENS] for each in taught + untaught]
        return _Questions(questions, [1.0] * len(taught) + [0.0] * len(untaught), topics)

    def _encoded(self, texts: Sequence[str], most: int) -> tuple[torch.Tensor, torch.Tensor]:
        return padded([self.tokenizer.encode(text or " ").ids[:most] for text in texts or [""]])

    def _acceptable(self, choices: Sequence[Sequence[str]], count: int) -> torch.Tensor:
        """All true where nothing is known, which costs no loss."""
        acceptable = np.zeros((len(choices), count), dtype=bool)
        for row, codes in zip(acceptable, choices, strict=True):
            row[[self.labels.places[code] for code in codes if code in self.labels.places] or slice(None)] = True
        return torch.from_numpy(acceptable)


def _description(rng: random.Random, text: str, tumor: Tumor) -> str:
    """Not always the best phrases, since the extractor will not always find those."""

    def phrase(spans: Sequence[Span]) -> str:
        if tumor.proved and rng.random() < 0.85:
            return ", ".join(text[start:end] for start, end in spans[:2])
        start, end = (spans[0] if rng.random() < 0.8 else rng.choice(spans)) if spans else (0, 0)
        return text[start:end]

    return description_text(*(phrase(tumor.answers.get(key, ())) for key in ("site", "histology")))


class _Targets:
    """What each token, tumour and answer should come out as. In a row of tokens, -1 is not known."""

    def __init__(self, mask: Array, keys: Sequence[str]) -> None:
        self._mask, self._keys = mask.astype(bool), {key: place for place, key in enumerate(keys)}
        self._mentions = np.where(self._mask, 0, -1).astype(np.int8)
        self._owners = np.full(mask.shape, -1, dtype=np.int8)
        self._main = np.zeros(mask.shape, dtype=bool)
        self._tumors: list[tuple[int, int]] = []
        self._anchors: list[Array] = []
        self._asked: list[tuple[int, int]] = []
        self._answers: list[Array] = []

    def add(self, rng: random.Random, row: int, example: Example, tokens: Tokens) -> None:
        def mark(line: Array, spans: Sequence[Span], value: int) -> Array:
            for span in spans:
                line[1:][tokens.under(span)] = value
            return line

        mark(self._mentions[row], example.unsure, -1)
        for number, tumor in enumerate(example.tumors):
            # A known cancer is named, and is the main one, but is not affirmed.
            mark(self._mentions[row], tumor.mentions, example.verdict != "known_cancer")
            mark(self._owners[row], [*tumor.echoes, *tumor.mentions], number)
            some = [span for place, span in enumerate(tumor.mentions) if rng.random() < (0.5 if place else 0.85)]
            anchor = mark(np.zeros_like(self._mask[row]), some or tumor.mentions, True)
            # A sole tumour is often anchored where the model itself would put it, as in serving.
            free = not anchor.any() or (len(example.tumors) == 1 and rng.random() < 0.4)
            self._anchors.append(self._mask[row] if free else anchor)
            for key, spans in tumor.answers.items():
                if key in DECLARATIONS:
                    continue
                answer = mark(np.where(self._mask[row], 0, -1).astype(np.int8), spans, -1)
                if tumor.proved and key in CORE_QUESTIONS:
                    # Which of several like phrases a page's label shows is chance.
                    own = answer[1 : 1 + len(tokens.ids)]
                    own[np.isin(tokens.ids, tokens.ids[own < 0]) & (len(example.tumors) == 1)] = -1
                    mark(answer, [each for each in tumor.mentions if key == "histology"], -1)
                mark(answer, spans[: 1 + (tumor.proved and key != "laterality")] if key in CORE_QUESTIONS else spans, 1)
                if key not in CORE_QUESTIONS or answer.max() > 0:
                    self._asked.append((len(self._tumors), self._keys[key]))
                    self._answers.append(answer)
            self._tumors.append((row, UNKNOWN if tumor.side is None else SIDES.index(tumor.side)))
        if example.tumors:
            mark(self._main[row], example.tumors[0].mentions[:1], True)
        if not example.verdict or not all(tumor.mentions for tumor in example.tumors):
            self._mentions[row] = -1

    def tensors(self) -> Batch:
        length = self._mask.shape[1]
        arrays = {
            "mentions": self._mentions,
            "owners": self._owners,
            "main": self._main,
            "tumors": np.array(self._tumors, dtype=np.int64).reshape(-1, 2),
            "anchors": np.array(self._anchors, dtype=bool).reshape(-1, length),
            "asked": np.array(self._asked, dtype=np.int64).reshape(-1, 2),
            "answers": np.array(self._answers, dtype=np.int8).reshape(-1, length),
        }
        return {name: torch.from_numpy(array) for name, array in arrays.items()}
