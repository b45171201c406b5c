"""Makes a trained encoder quicker to run, by dropping the layers, heads and neurons that it misses least."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pathcoder_training.encoder import Encoder, keep_outputs, padded
from pathcoder_training.settings import Shape

_RIDGE = 1e-3
_ROWS = 64

Inputs = tuple[Tensor, Tensor]


@torch.no_grad()
def shrunk(encoder: Encoder, sequences: Sequence[Sequence[int] | Tensor], shape: Shape) -> Encoder:
    """A copy of that shape, whose parts are refitted to stand in for the dropped ones on `sequences` of token ids."""
    encoder, device = copy.deepcopy(encoder).eval(), encoder.word_vectors.device

    def batch(some: Sequence[Sequence[int] | Tensor]) -> Inputs:
        ids, mask = padded(some)
        return ids.to(device), mask.to(device)

    by_length = sorted(sequences, key=len)
    batches = [batch(by_length[start : start + _ROWS]) for start in range(0, len(sequences), _ROWS)]
    if 0 < shape.layers < encoder.shape.layers:
        _drop_layers(encoder, batch(sequences[:_ROWS]), shape.layers)
    if 0 < shape.heads < encoder.shape.heads:
        merges = [layer.attention.output.dense for layer in encoder.layers]
        size = merges[0].in_features // encoder.shape.heads
        fits = zip(merges, _input_moments(encoder, merges, batches), strict=True)
        encoder.keep_heads([_drop_inputs(merge, moments, shape.heads, size) for merge, moments in fits])
    if 0 < shape.neurons < encoder.shape.neurons:
        downs = [layer.output.dense for layer in encoder.layers]
        for layer, moments in zip(encoder.layers, _input_moments(encoder, downs, batches), strict=True):
            keep_outputs(layer.intermediate.dense, _drop_inputs(layer.output.dense, moments, shape.neurons, 1))
        encoder.transformer.config.intermediate_size = shape.neurons
    return encoder


def _drop_layers(encoder: Encoder, batch: Inputs, count: int) -> None:
    """One at a time, the layer without which the output changes least."""
    present = batch[1] > 0
    wanted = encoder.unpadded(*batch)[present]

    def change(layers: list[nn.Module]) -> float:
        encoder.keep_layers(layers)
        return float((encoder.unpadded(*batch)[present] - wanted).norm())

    while len(layers := encoder.layers) > count:
        encoder.keep_layers(min(([each for each in layers if each is not one] for one in layers), key=change))


def _input_moments(encoder: Encoder, layers: list[nn.Linear], batches: Sequence[Inputs]) -> list[Tensor]:
    """For each layer, the products of its inputs summed over all tokens. The last input is the bias's constant."""
    device = encoder.word_vectors.device
    moments = {each: torch.zeros(each.in_features + 1, each.in_features + 1, device=device) for each in layers}

    def add(layer: nn.Linear, inputs: tuple[Tensor, ...]) -> None:
        rows = nn.functional.pad(inputs[0][mask > 0], (0, 1), value=1.0)
        moments[layer].addmm_(rows.T, rows)

    hooks = [each.register_forward_pre_hook(add) for each in layers]
    for ids, mask in batches:
        encoder(ids, mask)
    for hook in hooks:
        hook.remove()
    return list(moments.values())


def _drop_inputs(layer: nn.Linear, moments: Tensor, count: int, group: int) -> Tensor:
    """Optimal Brain Surgeon: drop the group of inputs that the others can best make up for, until `count` are left.

    Returns the places of the inputs that the layer keeps.
    """
    ridge = _RIDGE * moments.diagonal()[:-1].mean() * torch.eye(len(moments), device=moments.device)
    inverse = torch.linalg.inv((moments + ridge).double())
    weights = torch.cat([layer.weight, layer.bias[:, None]], dim=1).double()
    groups = torch.arange(layer.in_features, device=moments.device).reshape(-1, group)
    while len(groups) > count:
        blocks = inverse[groups[:, :, None], groups[:, None]]
        blocks = 1 / blocks if group == 1 else torch.linalg.inv(blocks)
        own = weights.T[groups]
        cheapest = (blocks @ own * own).sum(dim=(1, 2)).argmin()
        dropped = groups[cheapest]
        shares = blocks[cheapest] @ inverse[dropped]
        weights.addmm_(weights[:, dropped], shares, alpha=-1)
        inverse.addmm_(inverse[:, dropped], shares, alpha=-1)
        groups = groups[groups[:, 0] != dropped[0]]
    kept = groups.flatten()
    layer.weight, layer.bias = nn.Parameter(weights[:, kept].float()), nn.Parameter(weights[:, -1].float())
    layer.in_features = len(kept)
    return kept
