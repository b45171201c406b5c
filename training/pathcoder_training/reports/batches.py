"""Turns examples into the tensors of one training step."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from tokenizers import Tokenizer

from pathcoder.graph import Array
from pathcoder.reports.coder import MAX_DESCRIPTION_TOKENS, description_text
from pathcoder.reports.extractor import MAX_QUESTION_TOKENS
from pathcoder.reports.passages import MAX_WINDOW_TOKENS
from pathcoder.reports.questions import CORE_QUESTIONS, SIDES, VERDICTS
from pathcoder_training.encoder import padded
from pathcoder_training.loop import Batch
from pathcoder_training.reports.draws import Draws
from pathcoder_training.reports.example import Example, Span, Tumor
from pathcoder_training.reports.noise import with_noise
from pathcoder_training.reports.picking import Tokens, asked_keys
from pathcoder_training.reports.squad import WORDINGS
from pathcoder_training.reports.wordings import Wordings
from pathcoder_training.terminology.labels import Labels

UNKNOWN = -100
_UNTAUGHT_QUESTIONS = 12


@dataclass(frozen=True)
class Batcher:
    tokenizer: Tokenizer
    labels: Labels
    draws: Draws
    wordings: Wordings

    def __call__(self, rng: random.Random, examples: Sequence[Example], term_count: int) -> Batch:
        """`term_count` more descriptions, made of terms alone, teach the coder every code."""
        opener, separator = self.tokenizer.encode("").ids
        tokens = [
            Tokens(self.tokenizer.encode(each.text, add_special_tokens=False), MAX_WINDOW_TOKENS - 2)
            for each in examples
        ]
        ids, mask = padded([np.concatenate(([opener], each.ids, [separator])) for each in tokens], multiple=16)
        keys = asked_keys(examples)
        targets = _Targets(mask.numpy(), keys)
        descriptions, codes = [], []
        for row, (example, its_tokens) in enumerate(zip(examples, tokens, strict=True)):
            targets.add(rng, row, example, its_tokens)
            descriptions += [_description(rng, example.text, tumor) for tumor in example.tumors]
            codes += [(tumor.sites, tumor.histologies) for tumor in example.tumors]
        for site, histology, sites, code in (self.draws.description(rng) for _ in range(term_count)):
            site, histology = (with_noise(rng, Example(each, None)).text for each in (site, histology))
            descriptions.append(description_text(site, histology))
            codes.append((sites, (code,)))
        taught = [self.wordings.taught(rng, key) for key in keys]
        # Among the many built-in questions, a new one would take long to count as taught.
        own = keys[len(WORDINGS) :]
        taught += [self.wordings.taught(rng, rng.choice(own)) for _ in range(_UNTAUGHT_QUESTIONS - len(own)) if own]
        untaught = [self.wordings.untaught(rng) for _ in range(_UNTAUGHT_QUESTIONS)]
        question_ids, question_mask = self._encoded(taught + untaught, MAX_QUESTION_TOKENS)
        description_ids, description_mask = self._encoded(descriptions, MAX_DESCRIPTION_TOKENS // 2)
        return targets.tensors() | {
            "ids": ids,
            "mask": mask,
            "verdicts": torch.tensor([VERDICTS.index(each.verdict) if each.verdict else UNKNOWN for each in examples]),
            "question_ids": question_ids,
            "question_mask": question_mask,
            "taught": torch.tensor([1.0] * len(taught) + [0.0] * len(untaught)),
            "description_ids": description_ids,
            "description_mask": description_mask,
            "sites": self._acceptable([sites for sites, _ in codes], len(self.labels.sites)),
            "histologies": self._acceptable([each for _, each in codes], len(self.labels.histologies)),
        }

    def _encoded(self, texts: Sequence[str], most: int) -> tuple[torch.Tensor, torch.Tensor]:
        return padded([self.tokenizer.encode(text or " ").ids[:most] for text in texts or [""]], multiple=8)

    def _acceptable(self, choices: Sequence[Sequence[str]], count: int) -> torch.Tensor:
        """All true where nothing is known, which costs no loss."""
        acceptable = np.zeros((len(choices), count), dtype=bool)
        for row, codes in zip(acceptable, choices, strict=True):
            row[[self.labels.places[code] for code in codes if code in self.labels.places] or slice(None)] = True
        return torch.from_numpy(acceptable)


def _description(rng: random.Random, text: str, tumor: Tumor) -> str:
    """Not always the best phrases, since the extractor will not always find those."""

    def phrase(spans: Sequence[Span]) -> str:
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
            mark(self._mentions[row], tumor.mentions, 1)
            mark(self._owners[row], tumor.mentions, number)
            some = [span for place, span in enumerate(tumor.mentions) if rng.random() < (0.5 if place else 0.85)]
            anchor = mark(np.zeros_like(self._mask[row]), some or tumor.mentions, True)
            # A sole tumour is often anchored where the model itself would put it, as in serving.
            free = not anchor.any() or (len(example.tumors) == 1 and rng.random() < 0.4)
            self._anchors.append(self._mask[row] if free else anchor)
            for key, spans in tumor.answers.items():
                answer = mark(np.where(self._mask[row], 0, -1).astype(np.int8), spans, -1)
                mark(answer, spans[:1] if key in CORE_QUESTIONS else spans, 1)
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
