"""Trains the picker, and cuts real reports down to passages as serving does."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor
from torch.nn import functional

from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.graph import Array
from pathcoder.reports.passages import (
    LEAST_DIAGNOSIS_TOKENS,
    MOST_DIAGNOSIS_TOKENS,
    answer_passages,
    answer_scores,
    diagnosis_passages,
    first_passages,
    question_bags,
)
from pathcoder.reports.questions import CORE_QUESTIONS
from pathcoder_training.encoder import padded
from pathcoder_training.loop import Batch, fit
from pathcoder_training.reports.example import Example, Span
from pathcoder_training.reports.mixer import Mixer
from pathcoder_training.reports.network import Picker
from pathcoder_training.reports.procedures import PROCEDURE_WORDS
from pathcoder_training.reports.wordings import Wordings, built_in_wordings
from pathcoder_training.settings import Schedule

_LONGEST = 4096
_PACKED_TOKENS = 512
_SCORED_TOGETHER = 2
# A subsite is often stated once, in the history or the gross description, and is lost if that line is not read.
_SUBSITE_WEIGHT = 10
# What follows these may overturn a diagnosis without naming a tumour.
_HEADING = re.compile(
    r"(?:addend|amend|revised|corrected|supplement|final (?:\w+ )?diagnos)\w*.{0,50}", re.IGNORECASE | re.DOTALL
)
# Only the encoder can tell whether one of these places the tumour, so it should see the first few.
_PLACING = re.compile(
    r"o.?clock|quadrant|\b[ul][io]q\b|(?:sub|retro)areolar|front[ao]|tempor[ao]l?\b|pariet[ao]l?\b(?! p)|occipit"
    r"|(?:tumou?r|primary) (?:site|location)\W+\w+",
    re.IGNORECASE,
)
# A report that names no procedure shows it by these.
_SPECIMEN = re.compile(
    r"removal|chip(?:ping)?s|fragments? of|(?:tissue|irregular) fragments"
    r"|(?:procedure|operation|specimen type)\W{0,3}:\W*\w+",
    re.IGNORECASE,
)


class Tokens:
    """A text's token ids, and the way from its characters to its tokens."""

    def __init__(self, encoding: Encoding, most: int | None = None) -> None:
        self.ids = np.array(encoding.ids[:most], dtype=np.int64)
        self.offsets = np.array(encoding.offsets[:most], dtype=np.int32).reshape(-1, 2)

    def under(self, span: Span) -> slice:
        return slice(self.offsets[:, 1].searchsorted(span[0], "right"), self.offsets[:, 0].searchsorted(span[1]))


def own_questions(examples: Sequence[Example]) -> list[str]:
    """The wordings of the examples' questions that are not built in."""
    keys = dict.fromkeys(key for each in examples for tumor in each.tumors for key in tumor.answers)
    return [key for key in keys if key not in CORE_QUESTIONS and key not in DECLARATIONS]


def train_picker(
    picker: Picker,
    tokenizer: Tokenizer,
    real: Sequence[Example],
    mixer: Mixer,
    wordings: Wordings,
    schedule: Schedule,
    seed: int,
    state_file: Path,
    original: Picker | None = None,
) -> None:
    """Given the `original` picker, its scores stand in wherever the built-in questions' targets are not known."""

    def make_batch(step: int) -> Batch:
        rng = random.Random(f"picker {seed} {step}")
        examples = [
            mixer.varied(rng, rng.choice(real))
            if (luck := rng.random()) < 0.45
            else mixer.abstract(rng)
            if luck < 0.7
            else mixer.invented(rng, rng.choice((5, 25)))
            for _ in range(schedule.batch_size)
        ]
        keys = [*DECLARATIONS, *own_questions(examples)]
        tokens = [Tokens(tokenizer.encode(each.text, add_special_tokens=False), _LONGEST) for each in examples]
        # End to end, since their lengths differ a hundredfold.
        ids = np.concatenate([each.ids for each in tokens])
        targets = np.concatenate([_targets(*pair, keys) for pair in zip(examples, tokens, strict=True)], axis=1)
        weights = np.concatenate([_weights(*pair) for pair in zip(examples, tokens, strict=True)])
        spare = -len(ids) % _PACKED_TOKENS
        questions = [np.array(tokenizer.encode(wordings.taught(rng, key, plain_share=0.8)).ids) for key in keys]
        return {
            "ids": torch.from_numpy(np.pad(ids, (0, spare)))[None],
            "targets": torch.from_numpy(np.pad(targets, ((0, 0), (0, spare)), constant_values=-1))[None],
            "weights": torch.from_numpy(np.pad(weights, (0, spare)))[None],
            "question_bags": torch.from_numpy(question_bags(questions)),
        }

    def losses(batch: Batch) -> dict[str, Tensor]:
        logits, targets = picker(batch["ids"], batch["question_bags"]).float(), batch["targets"]
        if original:
            built_in = targets[:, : 1 + len(DECLARATIONS)]
            before = original(batch["ids"], batch["question_bags"][: len(DECLARATIONS)]).detach().float().sigmoid()
            built_in.copy_(torch.where(built_in < 0, before, built_in))
        errors = functional.binary_cross_entropy_with_logits(logits, targets.clamp(min=0), reduction="none") * (
            targets >= 0
        )
        return {"diagnosis": 20 * (errors[:, 0] * batch["weights"]).mean(), "questions": 300 * errors[:, 1:].mean()}

    fit(picker, make_batch, losses, schedule, state_file)


def _weights(example: Example, tokens: Tokens) -> Array:
    weights = np.ones(len(tokens.ids), dtype=np.float32)
    for tumor in example.tumors:
        if tumor.proved and not tumor.sites[0].endswith(".9"):
            for span in tumor.answers.get("site", ()):
                weights[tokens.under(span)] = _SUBSITE_WEIGHT
    return weights


def _targets(example: Example, tokens: Tokens, keys: Sequence[str]) -> Array:
    """How much each token matters, to the diagnosis and to each question; -1 where that is not known."""
    targets = np.full((1 + len(keys), len(tokens.ids)), -1, dtype=np.float32)
    if example.verdict:
        weighted = [(0.3, span) for span in example.unsure] + [
            (0.3, each.span()) for each in _HEADING.finditer(example.text)
        ]
        for tumor in example.tumors:
            # A tumour's name comes again with every lymph node, and would crowd out its site.
            for key, first, later in (("site", 1.0, 0.4), ("histology", 1.0, 0.15), ("laterality", 0.7, 0.1)):
                weighted += [
                    (later if place else first, span) for place, span in enumerate(tumor.answers.get(key, ())[:6])
                ]
            weighted += [(0.08, span) for span in tumor.mentions]
            weighted += [
                (1.0, span) for key in ("site", "histology") if tumor.proved for span in tumor.answers.get(key, ())
            ]
        weighted += [(0.3, each.span()) for each in islice(PROCEDURE_WORDS.finditer(example.text), 3)]
        weighted += [(0.15, each.span()) for each in islice(_SPECIMEN.finditer(example.text), 1)]
        weighted += [(0.2, each.span()) for each in islice(_PLACING.finditer(example.text), 4)]
        targets[0] = 0
        for weight, span in sorted(weighted):
            targets[0, tokens.under(span)] = weight
    for row, key in zip(targets[1:], keys, strict=True):
        if all(key in tumor.answers for tumor in example.tumors) and example.tumors:
            row[:] = 0
            for span in (span for tumor in example.tumors for span in tumor.answers[key]):
                row[tokens.under(span)] = 1
    return targets


@dataclass(frozen=True)
class ScoredReport:
    example: Example
    offsets: Array
    diagnosis_scores: Array
    answer_scores: Array

    def passages(self, separator: str, rng: random.Random | None = None, most: int | None = None) -> Example:
        """The passages that serving would read; given `rng`, a random variation of them, of `most` tokens at most."""
        scores, answers, budget = self.diagnosis_scores, self.answer_scores, LEAST_DIAGNOSIS_TOKENS
        if rng:
            jitter = np.random.default_rng(rng.getrandbits(32)).normal(0, rng.choice((0, 1, 2)), len(scores) // 16 + 1)
            scores = scores + jitter.repeat(16)[: len(scores)] - rng.choice((0, 0, 1, 3))
            budget = rng.randint(budget // 2, 5 * budget // 4 if rng.random() < 0.65 else MOST_DIAGNOSIS_TOKENS)
            answers = answers if rng.random() < 0.9 else np.full_like(answers, -np.inf)
        chosen = first_passages(scores, answers, budget)
        if most and chosen.sum() > most:
            chosen = diagnosis_passages(scores - scores.max() - 1, np.ones_like(chosen), 2 * most // 3)
            chosen |= answer_passages(answers, ~chosen, most // 3)
        skipped = np.flatnonzero(np.diff(~chosen, prepend=False, append=False)).reshape(-1, 2).tolist()
        edits = [
            (
                int(self.offsets[first, 0]),
                int(self.offsets[stop - 1, 1]),
                f" {separator} " if first and stop < len(chosen) else "",
            )
            for first, stop in skipped
        ]
        return self.example.edited(edits, keep_inside=False)


@torch.no_grad()
def score_reports(picker: Picker, tokenizer: Tokenizer, examples: Sequence[Example]) -> list[ScoredReport]:
    device = picker.words.weight.device
    scored = []
    for start in range(0, len(examples), _SCORED_TOGETHER):
        some = examples[start : start + _SCORED_TOGETHER]
        keys = [*DECLARATIONS, *own_questions(some)]
        bags = question_bags([np.array(tokenizer.encode(built_in_wordings().get(key, [key])[0]).ids) for key in keys])
        tokens = [
            Tokens(each) for each in tokenizer.encode_batch([each.text for each in some], add_special_tokens=False)
        ]
        ids, _ = padded([each.ids for each in tokens], multiple=64)
        rows = picker(ids.to(device), torch.from_numpy(bags).to(device)).float().cpu().numpy()
        for example, each, scores in zip(some, tokens, rows, strict=True):
            if len(each.ids):
                own = own_questions([example])
                answers = scores[1:, : len(each.ids)][[key in DECLARATIONS or key in own for key in keys]]
                scored.append(
                    ScoredReport(example, each.offsets, scores[0, : len(each.ids)].copy(), answer_scores(answers))
                )
    return scored
