"""Teaches a pruned copy of a model the labels, and the logits and token vectors of the whole one."""

import copy
import math
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from pathcoder.graph import Array
from pathcoder.marrow.synopsis import Synopsis
from pathcoder_training.encoder import stop_dropout
from pathcoder_training.loop import Batch, best_device, fit
from pathcoder_training.marrow.batches import Batches, Mixture
from pathcoder_training.marrow.network import Checkpoint, Network
from pathcoder_training.marrow.train import label_loss
from pathcoder_training.pruning import shrunk
from pathcoder_training.rounding import rounded_to_int8
from pathcoder_training.settings import Schedule, Shape

# A batch is blocks of one row a case. The first blocks are orders of its fields, and keep its labels.
_ORDERS = 3
_PRUNING_CASES = 80
_VECTOR_WEIGHT = 3
_OTHER_TEXT_CHARACTERS = (100, 900)


def distil(
    teacher: Checkpoint, shape: Shape, mixture: Mixture, schedule: Schedule, seed: int, state_file: Path
) -> Checkpoint:
    torch.manual_seed(seed)
    whole = teacher.network.to(best_device()).eval()
    batches = _VariedBatches(teacher, mixture, schedule.batch_size, seed)
    samples = batches.sequences(math.ceil(_PRUNING_CASES / schedule.batch_size))
    network = Network(shrunk(whole.encoder, samples, shape), len(teacher.settings.labels))
    network.head = copy.deepcopy(whole.head)
    stop_dropout(network)
    # A word that training never shows then still means what it meant to the teacher.
    network.encoder.word_vectors.requires_grad_(False)

    def losses(batch: Batch) -> dict[str, Tensor]:
        ids, mask, targets, counted = batch["input_ids"], batch["attention_mask"], batch["targets"], batch["counted"]
        with torch.no_grad():
            wanted_vectors = whole.encoder.unpadded(ids, mask).float()
            wanted, trusted = _lesson(whole.head(wanted_vectors, mask)[0].float(), targets, counted)
        vectors = network.encoder.unpadded(ids, mask).float()
        logits = network.head(vectors, mask)[0].float()
        chances = binary_cross_entropy_with_logits(logits, wanted.sigmoid(), trusted, reduction="sum")
        missed, size = ((each.square().sum(dim=-1) * mask).sum() for each in (vectors - wanted_vectors, wanted_vectors))
        return {
            "labels": label_loss(logits[: _ORDERS * len(targets)], *(x.repeat(_ORDERS, 1) for x in (targets, counted))),
            "chances": chances / len(ids),
            # The review rules and the explanations read odds that are too long for the loss on chances to see.
            "logits": (smooth_l1_loss(logits, wanted, reduction="none") * trusted).mean(),
            "vectors": _VECTOR_WEIGHT * missed / size,
        }

    with rounded_to_int8(network.encoder):
        fit(network, batches, losses, schedule, state_file)
    network.encoder.word_vectors.requires_grad_(True)
    student = Checkpoint(network, teacher.tokenizer, teacher.settings)
    student.history = list(teacher.history)
    return student


def _lesson(logits: Tensor, targets: Tensor, counted: Tensor) -> tuple[Tensor, Tensor]:
    """The teacher's logits, the same for each order of a case, and 0 for each that the case's labels contradict."""
    ordered = _ORDERS * len(targets)
    pooled = logits[:ordered].reshape(_ORDERS, *targets.shape).mean(dim=0)
    trusted = torch.ones_like(logits)
    trusted[:ordered] -= (counted * ((pooled > 0) != (targets > 0))).repeat(_ORDERS, 1)
    return torch.cat([pooled.repeat(_ORDERS, 1), logits[ordered:]]), trusted


class _VariedBatches(Batches):
    """Reading a synopsis takes far longer than varying it, so each gives several rows."""

    def __call__(self, step: int) -> Batch:
        random, noise = Random(f"{self._seed}/{step}"), np.random.default_rng([self._seed, step])
        drawn = [self._draw(random) for _ in range(self._batch_size)]
        synopses = [Synopsis(case.text, self._settings.reads_counts) for case, _ in drawn]
        orders = [self._tokens(each, random) for _ in range(_ORDERS) for each in synopses]
        own = orders[: len(drawn)]
        others = [self._other_text(random) for _ in own] if self._mixture.other_texts else []
        sequences: list[Sequence[int] | Array] = [
            *(self._noisy(each, noise) for each in orders),
            *(self._with_gaps(each, noise) for each in own),
            *(self._spliced(each, random.choice((*own, *others)), random) for each in own),
            *others,
        ]
        return self._batch(sequences, drawn)

    def sequences(self, batch_count: int) -> list[Tensor]:
        batches = map(self, range(batch_count))
        rows = (row for each in batches for row in zip(each["input_ids"], each["attention_mask"], strict=True))
        return [ids[mask > 0] for ids, mask in rows]

    def _other_text(self, random: Random) -> list[int]:
        text = random.choice(self._mixture.other_texts)
        size = random.randint(*_OTHER_TEXT_CHARACTERS)
        start = random.randrange(max(len(text) - size, 1))
        ids: list[int] = self._tokenizer.encode(text[start : start + size]).ids
        return ids

    def _with_gaps(self, ids: Sequence[int], noise: np.random.Generator) -> Array:
        """Some tokens are left out, and some replaced."""
        tokens = np.array(ids)
        lots = np.pad(noise.random(len(ids) - 2), 1, constant_values=1) / noise.uniform(0.02, 0.3)
        tokens = np.where(lots < 0.3, noise.integers(self._vocabulary_size, size=len(ids)), tokens)
        return np.asarray(tokens[(lots < 0.3) | (lots >= 1)])

    @staticmethod
    def _spliced(ids: list[int], other: list[int], random: Random) -> list[int]:
        """A stretch is replaced by one of another text, to give wording that no generator would."""
        start, source = random.randrange(1, len(ids)), random.randrange(1, len(other))
        end = min(start + random.randrange(20), len(ids) - 1)
        return [*ids[:start], *other[source:-1][: random.randint(3, 40)], *ids[end:]]
