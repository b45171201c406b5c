"""BERT-family encoders, and the weights of the models built on them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel, logging

from pathcoder.errors import InputError
from pathcoder_training.settings import Shape

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
# In the config of an encoder that was left fewer heads. A head's size follows from the count that it began with.
_KEPT_HEADS = "kept_attention_heads"
# In the config of an encoder that is told which tokens begin a line.
SEES_LINES = "sees_lines"
# oneDNN compiles a kernel for each shape that it meets, so rows come in few sizes.
_PACKED_MULTIPLE = 32
# Below this, a product in bfloat16 takes longer to set up than one in float32 takes to run.
_SHORT_SEQUENCE = 64


class Encoder(nn.Module):
    """Token ids to token vectors, the same way for every BERT-family architecture."""

    def __init__(self, transformer: PreTrainedModel) -> None:
        super().__init__()
        if getattr(transformer, "pooler", None) is not None:
            transformer.pooler = None  # type: ignore[assignment]
        self.transformer = transformer
        self.width: int = transformer.config.hidden_size
        self.line_start: nn.Parameter | None = None
        if getattr(transformer.config, SEES_LINES, False):
            self.see_lines()

    def see_lines(self) -> None:
        """Adds a vector to each token that begins a line. It starts at zero, and so changes nothing until trained."""
        setattr(self.transformer.config, SEES_LINES, True)
        if self.line_start is None:
            self.line_start = nn.Parameter(torch.zeros(self.word_vectors.shape[1]))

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
        for layer in encoder.layers if _KEPT_HEADS in description else ():
            attention = layer.attention.self
            attention.num_attention_heads = description[_KEPT_HEADS]
            attention.all_head_size = inner = attention.num_attention_heads * attention.attention_head_size
            attention.query, attention.key, attention.value = (nn.Linear(encoder.width, inner) for _ in range(3))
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
    def shape(self) -> Shape:
        """All 0 for an architecture that cannot be pruned."""
        if not (layers := self.layers):
            return Shape()
        return Shape(len(layers), layers[0].attention.self.num_attention_heads, layers[0].output.dense.in_features)

    def keep_layers(self, layers: Sequence[nn.Module]) -> None:
        self.transformer.set_submodule("encoder.layer", nn.ModuleList(layers))
        self.transformer.config.num_hidden_layers = len(layers)

    def keep_heads(self, features: Sequence[Tensor]) -> None:
        """For each layer, the places of its kept heads' features. What merges the heads is left to the caller."""
        for layer, kept in zip(self.layers, features, strict=True):
            attention = layer.attention.self
            attention.all_head_size = len(kept)
            attention.num_attention_heads = len(kept) // attention.attention_head_size
            for each in (attention.query, attention.key, attention.value):
                keep_outputs(each, kept)
        setattr(self.transformer.config, _KEPT_HEADS, self.shape.heads)

    def freeze_lower_half(self) -> None:
        """Tuning then takes less time and forgets less."""
        parameters = list(self.parameters())
        for each in parameters[: len(parameters) // 2]:
            each.requires_grad_(False)

    def description(self) -> dict[str, Any]:
        left_out = ("_name_or_path", "architectures", "dtype", "transformers_version")
        return {key: value for key, value in self.transformer.config.to_diff_dict().items() if key not in left_out}

    def forward(self, input_ids: Tensor, attention_mask: Tensor | None, line_starts: Tensor | None = None) -> Tensor:
        words = self._words(input_ids, line_starts)
        hidden: Tensor = self.transformer(inputs_embeds=words, attention_mask=attention_mask)[0]
        return hidden

    def unpadded(self, input_ids: Tensor, attention_mask: Tensor, line_starts: Tensor | None = None) -> Tensor:
        """The same, but on a CPU a BERT takes its rows end to end, since it would pay for every padding token."""
        return in_rows(self.by_layer(input_ids, attention_mask, line_starts)[-1], attention_mask)

    def by_layer(self, input_ids: Tensor, attention_mask: Tensor, line_starts: Tensor | None = None) -> list[Tensor]:
        """What each layer gives, with the rows' tokens end to end."""
        present = attention_mask > 0
        if input_ids.is_cuda or self.transformer.config.model_type != "bert":
            words = self._words(input_ids, line_starts)
            given = self.transformer(inputs_embeds=words, attention_mask=attention_mask, output_hidden_states=True)
            tokens = present.nonzero(as_tuple=True)
            return [each[tokens] for each in given.hidden_states[1:]]
        lengths, places = present.sum(dim=1).tolist(), present.nonzero()[None, :, 1]
        words = self._words(input_ids[present], None if line_starts is None else line_starts[present])
        embeddings = self.transformer.get_submodule("embeddings")
        hidden = embeddings(inputs_embeds=words[None], position_ids=places, token_type_ids=torch.zeros_like(places))[0]
        spare = -len(hidden) % _PACKED_MULTIPLE
        hidden, lengths = functional.pad(hidden, (0, 0, 0, spare)), [*lengths, spare] if spare else lengths
        outputs = []
        for layer in self.layers:
            own = layer.attention.self
            rounded = hidden.to(torch.get_autocast_dtype("cpu")) if torch.is_autocast_enabled("cpu") else hidden
            projected = (
                each(rounded).unflatten(1, (own.num_attention_heads, -1)).split(lengths)
                for each in (own.query, own.key, own.value)
            )
            attended = [_attended(*row) for row in zip(*projected, strict=True)]
            hidden = layer.feed_forward_chunk(layer.attention.output(torch.cat(attended).flatten(1), hidden))
            outputs.append(hidden[: len(words)])
        return outputs

    def _words(self, input_ids: Tensor, line_starts: Tensor | None) -> Tensor:
        words: Tensor = self.transformer.get_input_embeddings()(input_ids)
        if line_starts is None or self.line_start is None:
            return words
        return words + line_starts[..., None] * self.line_start


def in_rows(vectors: Tensor, mask: Tensor) -> Tensor:
    """Tokens' vectors that lie end to end, put back into the padded rows of `mask`."""
    return torch.zeros(*mask.shape, vectors.shape[1], device=mask.device).index_put((mask > 0,), vectors.float())


def stop_dropout(*models: nn.Module) -> None:
    for module in (each for model in models for each in model.modules() if isinstance(each, nn.Dropout)):
        module.p = 0


def keep_outputs(layer: nn.Linear, kept: Tensor) -> None:
    layer.weight, layer.bias = nn.Parameter(layer.weight[kept]), nn.Parameter(layer.bias[kept])
    layer.out_features = len(kept)


def _attended(*projections: Tensor) -> Tensor:
    """One sequence's attention, from its queries, keys and values, each [token, head, feature]."""
    query, key, value = (each.transpose(0, 1) for each in projections)
    if query.shape[1] < _SHORT_SEQUENCE:
        with torch.autocast("cpu", enabled=False):
            query, key, value = query.float(), key.float(), value.float()
            return _attention(query, key, value).transpose(0, 1).to(projections[0].dtype)
    return _attention(query, key, value).transpose(0, 1)


def _attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    # Written out, since torch's own checks every score for a row that is wholly masked.
    scores: Tensor = query * query.shape[-1] ** -0.5 @ key.transpose(1, 2)
    return scores.softmax(dim=-1) @ value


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
    """Older weights may lack a parameter, or its last rows. Those stay as they are."""
    parameters = dict(model.named_parameters())
    with torch.no_grad():
        for name, weight in weights.items():
            parameters[name][: len(weight)] = weight
    model.eval()


@torch.no_grad()
def blend_weights(model: nn.Module, other: nn.Module, own_share: float) -> None:
    for own, others in zip(model.parameters(), other.parameters(), strict=True):
        own.lerp_(others.to(own.device), 1 - own_share)
