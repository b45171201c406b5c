"""BERT-family encoders, and the weights of the models built on them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel, logging

from pathcoder.errors import InputError

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
# In the config of a narrowed encoder. Its own count of heads must stay, since a head's size follows from that.
_KEPT_HEADS = "kept_attention_heads"


class Encoder(nn.Module):
    """Token ids to token vectors, the same way for every BERT-family architecture."""

    def __init__(self, transformer: PreTrainedModel) -> None:
        super().__init__()
        if getattr(transformer, "pooler", None) is not None:
            transformer.pooler = None  # type: ignore[assignment]
        self.transformer = transformer
        self.width: int = transformer.config.hidden_size

    @classmethod
    def pretrained(cls, base: str, layers: int | None = None) -> "Encoder":
        """The first `layers` layers of a Hugging Face model name or folder."""
        # It would list every weight of the layers that are left out.
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        try:
            config = AutoConfig.from_pretrained(base)
            config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
            return cls(AutoModel.from_pretrained(base, config=config, dtype=torch.float32))
        except OSError as error:
            raise InputError(f"{base} is no model folder, nor a model that can be downloaded") from error

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> "Encoder":
        """An encoder of the described shape, ready for `load_weights`."""
        encoder = cls(AutoModel.from_config(AutoConfig.for_model(**description), dtype=torch.float32))  # type: ignore[no-untyped-call]
        if _KEPT_HEADS in description:
            inner = encoder.width // description["num_attention_heads"] * description[_KEPT_HEADS]
            encoder.keep_heads([torch.arange(inner)] * len(encoder.layers))
            for layer in encoder.layers:
                layer.attention.output.dense = nn.Linear(inner, encoder.width)
        return encoder

    @property
    def word_vectors(self) -> Tensor:
        return cast(nn.Embedding, self.transformer.get_input_embeddings()).weight

    @property
    def layers(self) -> list[Any]:
        """Empty for an architecture whose layers are not built as BERT's are."""
        shaped = self.transformer.config.model_type in ("bert", "electra", "roberta", "xlm-roberta")
        return list(self.transformer.get_submodule("encoder.layer").children()) if shaped else []

    @property
    def feed_forward_width(self) -> int:
        return int(self.layers[0].intermediate.dense.out_features) if self.layers else 0

    @property
    def head_count(self) -> int:
        config = self.transformer.config
        return int(getattr(config, _KEPT_HEADS, config.num_attention_heads)) if self.layers else 0

    def keep_heads(self, places: Sequence[Tensor]) -> None:
        """Keep whole heads of each layer, given as places among its queries. The layer that merges them is left."""
        for layer, kept in zip(self.layers, places, strict=True):
            attention = layer.attention.self
            for projection in (attention.query, attention.key, attention.value):
                keep_outputs(projection, kept)
            attention.all_head_size = len(kept)
            attention.num_attention_heads = len(kept) // attention.attention_head_size
        setattr(self.transformer.config, _KEPT_HEADS, attention.num_attention_heads)

    def freeze_lower_half(self) -> None:
        """Tuning then takes less time and forgets less."""
        parameters = list(self.parameters())
        for each in parameters[: len(parameters) // 2]:
            each.requires_grad_(False)

    def description(self) -> dict[str, Any]:
        left_out = ("_name_or_path", "architectures", "dtype", "transformers_version")
        return {key: value for key, value in self.transformer.config.to_diff_dict().items() if key not in left_out}

    def forward(self, input_ids: Tensor, attention_mask: Tensor | None) -> Tensor:
        hidden: Tensor = self.transformer(input_ids=input_ids, attention_mask=attention_mask)[0]
        return hidden

    def by_length(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """The same, but a CPU takes rows of like length together, since it pays for every padding token."""
        if input_ids.is_cuda:
            return self.forward(input_ids, attention_mask)
        step = max(input_ids.shape[1] // 12, 8)
        lengths = -(-attention_mask.sum(dim=1) // step) * step
        hidden = torch.zeros(*input_ids.shape, self.width)
        for length in sorted(set(lengths.tolist())):
            part = (lengths == length, slice(length))
            hidden[part] = self.forward(input_ids[part], attention_mask[part]).float()
        return hidden


def keep_outputs(layer: nn.Linear, places: Tensor) -> None:
    layer.weight, layer.bias = nn.Parameter(layer.weight[places].detach()), nn.Parameter(layer.bias[places].detach())
    layer.out_features = len(places)


def pretrained_tokenizer(base: str) -> Tokenizer:
    tokenizer: Tokenizer = AutoTokenizer.from_pretrained(base).backend_tokenizer  # type: ignore[no-untyped-call]
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def padded(sequences: Sequence[Any], multiple: int = 1) -> tuple[Tensor, Tensor]:
    """The `input_ids` and `attention_mask` of sequences of token ids."""
    lengths = np.array([len(sequence) for sequence in sequences])
    mask = np.arange(-(-lengths.max() // multiple) * multiple) < lengths[:, None]
    ids = np.zeros(mask.shape, dtype=np.int64)
    ids[mask] = np.concatenate(sequences)
    return torch.from_numpy(ids), torch.from_numpy(mask.astype(np.int64))


def save_weights(model: nn.Module, folder: Path) -> None:
    """Half precision is far finer than the int8 that a bundle keeps."""
    folder.mkdir(parents=True, exist_ok=True)
    save_file(
        {name: each.detach().half().cpu().contiguous() for name, each in model.named_parameters()}, folder / WEIGHTS
    )


def load_weights(model: nn.Module, folder: Path) -> None:
    set_weights(model, load_file(folder / WEIGHTS))


def set_weights(model: nn.Module, weights: Mapping[str, Tensor]) -> None:
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            parameter.copy_(weights[name])
    model.eval()


@torch.no_grad()
def blend_weights(model: nn.Module, other: nn.Module, own_share: float) -> None:
    for own, others in zip(model.parameters(), other.parameters(), strict=True):
        own.lerp_(others.to(own.device), 1 - own_share)
