"""Training batches: labels balanced, fields shuffled, and generated cases mixed in."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np
import torch

from pathcoder.graph import Array
from pathcoder.marrow.labels import STANDARD
from pathcoder.marrow.model import Scorer
from pathcoder.marrow.synopsis import Synopsis
from pathcoder_training.encoder import padded
from pathcoder_training.loop import Batch
from pathcoder_training.marrow.case import Case
from pathcoder_training.marrow.generator import generate_one, respell, surround

# Few shapes keep a GPU's kernel cache small.
LENGTH_MULTIPLE = 32
_OTHER_TEXT_SHARE = 0.03
_NEW_LABEL_SHARE = 0.25


@dataclass(frozen=True)
class Mixture:
    cases: Sequence[Case]
    generated_share: float = 0.0
    # Texts that are not about marrow, such as other pathology reports.
    other_texts: Sequence[str] = ()
    # The share of tokens that are hidden or have a stray one put before them, so that no single cue is relied on.
    token_noise: float = 0.0
    # Labels that the model has yet to learn, beside many that it knows. Their cases are drawn more often.
    new_labels: frozenset[str] = frozenset()


class Batches:
    """A step's batch depends on its number and the seed alone."""

    def __init__(self, model: Scorer, mixture: Mixture, batch_size: int, seed: int) -> None:
        self._tokenizer, self._settings = model.tokenizer, model.settings
        self._mixture, self._batch_size, self._seed = mixture, batch_size, seed
        self._hidden_id = model.tokenizer.token_to_id("[MASK]") or 0
        self._vocabulary_size = model.tokenizer.get_vocab_size()
        groups = defaultdict(list)
        for case in mixture.cases:
            for label in sorted(case.labels) or [""]:
                groups[label].append(case)
        self._groups = list(groups.values())
        self._new_groups = [groups[label] for label in sorted(mixture.new_labels & groups.keys())]
        # A source says nothing of a label that it never uses.
        self._known_to_cases = frozenset(groups)

    def __call__(self, step: int) -> Batch:
        random = Random(f"{self._seed}/{step}")
        noise = np.random.default_rng([self._seed, step])
        drawn = [self._draw(random) for _ in range(self._batch_size)]
        synopses = (Synopsis(case.text, self._settings.reads_counts) for case, _ in drawn)
        return self._batch([self._noisy(self._tokens(each, random), noise) for each in synopses], drawn)

    def _batch(self, sequences: Sequence[Sequence[int] | Array], drawn: Sequence[tuple[Case, frozenset[str]]]) -> Batch:
        input_ids, attention_mask = padded(sequences, LENGTH_MULTIPLE)
        labels = self._settings.labels
        targets = [[*(label in case.labels for label in labels), case.is_marrow] for case, _ in drawn]
        counted = [
            [*(label in known and label not in case.uncertain for label in labels), True] for case, known in drawn
        ]
        return {
            "input_ids": input_ids[:, : self._settings.window],
            "attention_mask": attention_mask[:, : self._settings.window],
            "targets": torch.tensor(targets, dtype=torch.float32),
            "counted": torch.tensor(counted, dtype=torch.float32),
        }

    def _draw(self, random: Random) -> tuple[Case, frozenset[str]]:
        """A case, and the labels whose absence from it means something."""
        if self._mixture.other_texts and random.random() < _OTHER_TEXT_SHARE:
            text = random.choice(self._mixture.other_texts)
            start = random.randrange(max(len(text) - 300, 1))
            return Case(text[start : start + random.randint(60, 900)], frozenset()), frozenset(self._settings.labels)
        if not self._groups or random.random() < self._mixture.generated_share:
            return generate_one(random), frozenset(STANDARD)
        favour_new = self._new_groups and random.random() < _NEW_LABEL_SHARE
        case = random.choice(random.choice(self._new_groups if favour_new else self._groups))
        if self._mixture.generated_share:
            case = replace(case, text=respell(surround(case, random), random))
        return case, self._known_to_cases

    def _tokens(self, synopsis: Synopsis, random: Random) -> list[int]:
        ids: list[int] = self._tokenizer.encode(
            synopsis.render(random.sample(synopsis.fields, len(synopsis.fields)))
        ).ids
        return ids

    def _noisy(self, ids: list[int], noise: np.random.Generator) -> np.typing.NDArray[np.int64]:
        first, *rest, last = ids
        body = np.array(rest, dtype=np.int64)
        rate = self._mixture.token_noise * noise.choice((0, 1, 2))
        body[noise.random(len(body)) < rate / 2] = self._hidden_id
        places = np.flatnonzero(noise.random(len(body)) < rate)
        body = np.insert(body, places, noise.integers(self._vocabulary_size, size=len(places)))
        return np.concatenate(([first], body[: self._settings.window - 2], [last]))
