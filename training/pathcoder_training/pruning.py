"""Makes a trained encoder quicker to run, by dropping the neurons that it misses least."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pathcoder_training.encoder import Encoder

_RIDGE = 1e-3


@torch.no_grad()
def narrow(encoder: Encoder, sequences: Sequence[Tensor], width: int) -> None:
    """Keep `width` neurons in each layer, refitted to stand in for the others on `sequences`."""
    ups = [layer.intermediate.dense for layer in encoder.layers]
    downs = [layer.output.dense for layer in encoder.layers]
    for up, down, moments in zip(ups, downs, _input_moments(encoder, downs, sequences), strict=True):
        kept = _drop_inputs(down, moments, width)
        up.weight, up.bias, up.out_features = nn.Parameter(up.weight[kept]), nn.Parameter(up.bias[kept]), width
    encoder.transformer.config.intermediate_size = width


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


def _drop_inputs(layer: nn.Linear, moments: Tensor, count: int) -> Tensor:
    """Optimal Brain Surgeon: drop the input that the others can best make up for, until `count` are left.

    Returns the places of the inputs that the layer keeps.
    """
    ridge = _RIDGE * moments.diagonal()[:-1].mean() * torch.eye(len(moments), device=moments.device)
    inverse = torch.linalg.inv((moments + ridge).double())
    weights = torch.cat([layer.weight, layer.bias[:, None]], dim=1).double()
    kept = torch.arange(layer.in_features, device=moments.device)
    while len(kept) > count:
        dropped = kept[(weights[:, kept].square().sum(dim=0) / inverse.diagonal()[kept]).argmin()]
        shares = inverse[dropped] / inverse[dropped, dropped]
        weights.addr_(weights[:, dropped].clone(), shares, alpha=-1)
        inverse.addr_(inverse[:, dropped].clone(), shares, alpha=-1)
        kept = kept[kept != dropped]
    layer.weight, layer.bias = nn.Parameter(weights[:, kept].float()), nn.Parameter(weights[:, -1].float())
    layer.in_features = len(kept)
    return kept
