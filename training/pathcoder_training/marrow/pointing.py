"""Teaches a model's pointer from full knockouts of generated and written synopses."""

from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor

from pathcoder.marrow.synopsis import Synopsis
from pathcoder_training.encoder import padded
from pathcoder_training.loop import Batch, best_device, fit
from pathcoder_training.marrow.batches import LENGTH_MULTIPLE, Batches, Mixture
from pathcoder_training.marrow.network import Checkpoint, Network
from pathcoder_training.marrow.pointer import ABSENT, Pointer
from pathcoder_training.settings import Schedule

# Falls that are about this close change places when the model is rounded to int8.
_TIE = 0.08
# The knockouts that are read at once.
_ROWS = 1024


def teach_pointer(model: Checkpoint, mixture: Mixture, schedule: Schedule, seed: int, state_file: Path) -> None:
    """Give `model` a pointer, or go on teaching its own. Its labels stay as they are."""
    torch.manual_seed(seed)
    network = model.network.to(best_device()).eval()
    pointer = network.pointer or Pointer(network.encoder.width, len(model.settings.labels))

    def losses(batch: Batch) -> dict[str, Tensor]:
        ids, mask, bounds = batch["input_ids"], batch["attention_mask"], batch["bounds"]
        is_word = bounds[..., 0] < bounds[..., 1]
        rows, (first, after) = is_word.nonzero()[:, 0], bounds[is_word].T[..., None]
        places = torch.arange(ids.shape[1], device=ids.device)

        def by_text(values: Tensor) -> Tensor:
            return values.new_full((*is_word.shape, values.shape[1]), ABSENT).index_put((is_word,), values)

        with torch.no_grad():
            hidden = network.encoder.unpadded(ids, mask)
            logits, token_logits = network.head(hidden, mask)[0].float(), network.head.token(hidden).float()
            left = _logits_of(network, ids[rows], mask[rows], places + (places >= first) * (after - first))
            wanted = (by_text((logits[rows] - left)[:, :-1]) / _TIE).softmax(dim=1)
        # It is served without the first and the last token.
        body = (places > 0) & (places < mask.sum(dim=1, keepdim=True) - 1)
        promise = pointer(hidden.float(), body, token_logits).float()
        outside = (places < first) | (places >= after)
        merits = by_text(promise[rows].masked_fill(outside[..., None], ABSENT).amax(dim=1))
        given = logits[:, :-1].sigmoid()
        return {"pointing": -((wanted * merits.log_softmax(dim=1)).sum(dim=1) * given).sum() / len(ids)}

    fit(pointer, _WordBatches(model, mixture, schedule.batch_size, seed), losses, schedule, state_file)
    network.pointer = pointer


def _logits_of(network: Network, ids: Tensor, mask: Tensor, kept: Tensor) -> Tensor:
    """Of each row's tokens at the places `kept`, which may run past its end."""
    present = (kept < mask.sum(dim=1, keepdim=True)).long()
    ids = ids.gather(1, kept * present)
    parts = zip(torch.split(ids, _ROWS), torch.split(present, _ROWS), strict=True)
    return torch.cat([network(*part)[0].float() for part in parts])


class _WordBatches(Batches):
    """Synopses as they are served, with the first token of each word and the one after its last."""

    def __call__(self, step: int) -> Batch:
        random = Random(f"words/{self._seed}/{step}")
        sequences, bounds = zip(*(self._with_words(random) for _ in range(self._batch_size)), strict=True)
        input_ids, attention_mask = (each[:, : self._settings.window] for each in padded(sequences, LENGTH_MULTIPLE))
        flat, _ = padded(bounds)
        return {"input_ids": input_ids, "attention_mask": attention_mask, "bounds": flat.reshape(len(flat), -1, 2)}

    def _with_words(self, random: Random) -> tuple[list[int], np.typing.NDArray[np.int64]]:
        while True:
            synopsis = Synopsis(self._draw(random)[0].text, self._settings.reads_counts)
            (order,) = synopsis.orders(1)
            encoding, words = self._tokenizer.encode(synopsis.render(order)), list(synopsis.places(order).values())
            if words and len(encoding) <= self._settings.window:
                return encoding.ids, 1 + np.searchsorted([start for start, _ in encoding.offsets[1:-1]], words).ravel()
