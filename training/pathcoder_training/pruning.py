"""Makes a trained encoder quicker to run, by dropping the neurons and the attention heads that it misses least."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pathcoder_training.encoder import Encoder, keep_outputs

_RIDGE = 1e-3


@torch.no_grad()
def narrow(encoder: Encoder, sequences: Sequence[Tensor], width: int, heads: int) -> None:
    """Keep `width` neurons and `heads` heads in each layer, refitted to stand in for the others on `sequences`.

    0 keeps all of either.
    """
    if 0 < width < encoder.feed_forward_width:
        ups = [layer.intermediate.dense for layer in encoder.layers]
        downs = [layer.output.dense for layer in encoder.layers]
        for up, down, moments in zip(ups, downs, _input_moments(encoder, downs, sequences), strict=True):
            keep_outputs(up, _drop_inputs(down, moments, width, group=1))
        encoder.transformer.config.intermediate_size = width
    if 0 < heads < encoder.head_count:
        merges = [layer.attention.output.dense for layer in encoder.layers]
        all_moments = _input_moments(encoder, merges, sequences)
        size = merges[0].in_features // encoder.head_count
        encoder.keep_heads([_drop_inputs(*pair, heads, size) for pair in zip(merges, all_moments, strict=True)])


def _input_moments(encoder: Encoder, layers: list[nn.Linear], sequences: Sequence[Tensor]) -> list[Tensor]:
    """For each layer, the products of its inputs summed over all tokens. The last input is the bias's constant."""
    device = encoder.word_vectors.device
    moments = {each: torch.zeros(each.in_features + 1, each.in_features + 1, device=device) for each in layers}

    def add(layer: nn.Linear, inputs: tuple[Tensor, ...]) -> None:
        rows = nn.functional.pad(inputs[0].flatten(0, 1), (0, 1), value=1.0)
        moments[layer].addmm_(rows.T, rows)

    hooks = [each.register_forward_pre_hook(add) for each in layers]
    encoder.eval()
    for ids in sequences:
        encoder(ids[None].to(device), None)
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
        blocks = torch.linalg.inv(inverse[groups[:, :, None], groups[:, None]])
        own = weights.T[groups]
        cheapest = (blocks * (own @ own.mT)).sum(dim=(1, 2)).argmin()
        dropped = groups[cheapest]
        shares = blocks[cheapest] @ inverse[dropped]
        weights.addmm_(weights[:, dropped], shares, alpha=-1)
        inverse.addmm_(inverse[:, dropped], shares, alpha=-1)
        groups = groups[groups[:, 0] != dropped[0]]
    kept = groups.flatten()
    layer.weight, layer.bias = nn.Parameter(weights[:, kept].float()), nn.Parameter(weights[:, -1].float())
    layer.in_features = len(kept)
    return kept
