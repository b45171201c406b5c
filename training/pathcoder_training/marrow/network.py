"""The marrow model in torch, and its checkpoint folder."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from pathcoder.errors import InputError
from pathcoder.graph import Array
from pathcoder.marrow.model import HAS_POINTER, Output, Scorer, ScoringSettings
from pathcoder_training.encoder import (
    TOKENIZER,
    Encoder,
    load_weights,
    padded,
    pretrained_tokenizer,
    save_weights,
)
from pathcoder_training.marrow.pointer import Pointer

CONFIG = "config.json"
_MAX_WINDOW = 512
_SCORING_BATCH = 16
# Most labels are absent from most cases, and most cases are marrows.
_STARTING_LOGIT = -3.0


class Head(nn.Module):
    """A logit for each label, and a last one for "is a marrow".

    The paper's classifier reads the [CLS] vector alone. A term for the strongest single token is added, since one
    phrase decides most labels, however much else the synopsis says.
    """

    def __init__(self, width: int, label_count: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.1)
        self.whole = nn.Linear(width, label_count + 1)
        self.token = nn.Linear(width, label_count + 1, bias=False)
        nn.init.normal_(self.token.weight, std=0.01)
        nn.init.normal_(self.whole.bias, mean=_STARTING_LOGIT, std=0.01)
        nn.init.constant_(self.whole.bias[-1:], -_STARTING_LOGIT)

    def forward(self, hidden: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.dropout(hidden)
        strongest = self.token(hidden).masked_fill(attention_mask[..., None] == 0, -1e4).amax(dim=1)
        return self.whole(hidden[:, 0]) + strongest, hidden[:, 0]


class Network(nn.Module):
    def __init__(self, encoder: Encoder, label_count: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = Head(encoder.width, label_count)
        # It holds only for the weights that it was taught from.
        self.pointer: Pointer | None = None

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        outputs: tuple[Tensor, Tensor] = self.head(self.encoder.unpadded(input_ids, attention_mask), attention_mask)
        return outputs


class Checkpoint(Scorer):
    """A network with all that it needs to stand in for the served model."""

    def __init__(self, network: Network, tokenizer: Tokenizer, settings: ScoringSettings) -> None:
        super().__init__(tokenizer, settings, "checkpoint")
        self.network = network
        # What each training run saw and scored, oldest first. The model card is written from it.
        self.history: list[dict[str, Any]] = []

    @classmethod
    def from_base(cls, base: str, layers: int | None, labels: Sequence[str], seed: int = 0) -> "Checkpoint":
        torch.manual_seed(seed)
        encoder = Encoder.pretrained(base, layers)
        window = min(_MAX_WINDOW, encoder.transformer.config.max_position_embeddings)
        settings = ScoringSettings(list(labels), window, reads_counts=True)
        return cls(Network(encoder, len(labels)), pretrained_tokenizer(base), settings)

    @classmethod
    def from_config(cls, config: Mapping[str, Any], tokenizer: Tokenizer) -> "Checkpoint":
        """A model of the described shape, ready for its weights."""
        settings = ScoringSettings(**config["scoring"])
        checkpoint = cls(
            Network(Encoder.from_description(config["encoder"]), len(settings.labels)), tokenizer, settings
        )
        if config.get(HAS_POINTER):
            checkpoint.network.pointer = Pointer(checkpoint.network.encoder.width, len(settings.labels))
        checkpoint.history = list(config["history"])
        return checkpoint

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        if not (folder / CONFIG).is_file():
            raise InputError(f"{folder} is no marrow checkpoint: it has no {CONFIG}")
        config = json.loads((folder / CONFIG).read_bytes())
        checkpoint = cls.from_config(config, Tokenizer.from_file(str(folder / TOKENIZER)))
        load_weights(checkpoint.network, folder)
        return checkpoint

    def save(self, folder: Path) -> None:
        save_weights(self.network, folder)
        self.save_tables(folder)

    def save_tables(self, folder: Path) -> None:
        """All but the weights."""
        config = {
            "scoring": asdict(self.settings),
            "encoder": self.network.encoder.description(),
            HAS_POINTER: self.network.pointer is not None,
            "history": self.history,
        }
        (folder / CONFIG).write_text(json.dumps(config, indent=1) + "\n")
        self.tokenizer.save(str(folder / TOKENIZER), pretty=False)

    def add_labels(self, labels: Iterable[str]) -> None:
        """Give the head an output for each label that it lacks, and keep what it knows of the others."""
        known = list(self.settings.labels)
        new = sorted(set(labels) - set(known))
        head = Head(self.network.encoder.width, len(known) + len(new))
        with torch.no_grad():
            for wider, old in zip(head.parameters(), self.network.head.parameters(), strict=True):
                wider[: len(known)], wider[-1] = old[:-1], old[-1]
        self.network.head, self.network.pointer = head.train(self.network.training), None
        self.settings = replace(self.settings, labels=known + new)

    @torch.no_grad()
    def _run(self, windows: list[list[int]]) -> Iterable[Output]:
        self.network.eval()
        by_length = np.argsort([len(window) for window in windows])
        outputs: dict[int, Output] = {}
        for start in range(0, len(windows), _SCORING_BATCH):
            chosen = by_length[start : start + _SCORING_BATCH]
            input_ids, mask = (each.to(self._device) for each in padded([windows[index] for index in chosen]))
            hidden = self.network.encoder.unpadded(input_ids, mask)
            arrays = (each.cpu().numpy() for each in (*self.network.head(hidden, mask), hidden))
            for index, logits, embedding, vectors in zip(chosen, *arrays, strict=True):
                outputs[index] = Output(logits, embedding, vectors[: len(windows[index])])
        return [outputs[index] for index in range(len(windows))]

    @torch.no_grad()
    def _token_logits(self, hidden: Array) -> Array:
        return np.asarray(self.network.head.token(torch.from_numpy(hidden).to(self._device)).cpu())

    @torch.no_grad()
    def _learned_promise(self, hidden: Array, token_logits: Array) -> Array | None:
        if not self.network.pointer:
            return None
        inputs = (hidden, np.ones(len(hidden), dtype=np.int64), token_logits)
        return np.asarray(self.network.pointer(*(torch.from_numpy(x)[None].to(self._device) for x in inputs))[0].cpu())

    @property
    def _device(self) -> torch.device:
        return next(self.network.parameters()).device
