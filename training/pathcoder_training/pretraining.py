"""Masked-language-model pretraining on unlabelled text."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedTokenizerFast

from pathcoder.errors import InputError
from pathcoder_training.encoder import Encoder
from pathcoder_training.loop import Batch, fit
from pathcoder_training.settings import Schedule

_SEQUENCE_TOKENS = 256
_MASKED_SHARE = 0.2


class _WordGuesser(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.transform = nn.Sequential(nn.Linear(encoder.width, encoder.width), nn.GELU(), nn.LayerNorm(encoder.width))
        self.bias = nn.Parameter(torch.zeros(encoder.transformer.config.vocab_size))

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        hidden = self.encoder(batch["ids"], None).flatten(0, 1)[batch["places"]]
        logits = functional.linear(self.transform(hidden), self.encoder.word_vectors, self.bias)
        return {"words": functional.cross_entropy(logits, batch["words"])}


def pretrain(
    encoder: Encoder, tokenizer: Tokenizer, texts: Sequence[str], schedule: Schedule, seed: int, state_file: Path
) -> None:
    opener, separator = tokenizer.encode("").ids
    mask = next((each for each in map(tokenizer.token_to_id, ("[MASK]", "<mask>")) if each is not None), separator)
    chunks = (tokenizer.encode_batch_fast(texts[start : start + 2000]) for start in range(0, len(texts), 2000))
    stream = np.concatenate([np.array(each.ids[1:], dtype=np.int32) for chunk in chunks for each in chunk])
    if len(stream) < 4 * _SEQUENCE_TOKENS:
        raise InputError("there is too little text to pretrain on")

    def make_batch(step: int) -> Batch:
        rng = np.random.default_rng((seed, step))
        starts = rng.integers(len(stream) - _SEQUENCE_TOKENS, size=(schedule.batch_size, 1))
        ids = stream[starts + np.arange(_SEQUENCE_TOKENS)].astype(np.int64)
        ids[:, 0], ids[:, -1] = opener, separator
        # Neighbours are often masked together, or the rest of a word would give a piece away.
        luck = rng.random(ids.size)
        luck[1:] = np.where(rng.random(ids.size - 1) < 0.4, np.minimum(luck[1:], luck[:-1]), luck[1:])
        luck[::_SEQUENCE_TOKENS] = 1
        places = np.argsort(luck)[: int(_MASKED_SHARE * ids.size)]
        words, fate = ids.flat[places], rng.random(len(places))
        ids.flat[places] = np.select([fate < 0.8, fate < 0.9], [mask, rng.choice(stream, len(places))], words)
        return {"ids": torch.from_numpy(ids), "places": torch.from_numpy(places), "words": torch.from_numpy(words)}

    torch.manual_seed(seed)
    model = _WordGuesser(encoder)
    fit(model, make_batch, model.losses, schedule, state_file)


def save_pretrained(encoder: Encoder, tokenizer: Tokenizer, folder: Path) -> None:
    """Write a Hugging Face folder, which any training can start from."""
    weights = {name: each.half().cpu() for name, each in encoder.transformer.state_dict().items()}
    encoder.transformer.save_pretrained(folder, state_dict=weights)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)  # type: ignore[no-untyped-call]
