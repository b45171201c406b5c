"""Narrows a trained encoder's feed-forward layers, which are most of what it costs to run."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from pathcoder_training.encoder import Encoder

_RIDGE = 1e-3


@torch.no_grad()
def narrow(encoder: Encoder, sequences: Iterable[Tensor], width: int) -> None:
    """Keep `width` neurons in each layer, refitted to stand in for the others on `sequences` of token ids."""
    wide = encoder.feed_forward_width
    linears = [each for each in encoder.modules() if isinstance(each, nn.Linear)]
    ups = [each for each in linears if each.out_features == wide]
    downs = [each for each in linears if each.in_features == wide]
    for up, down, moments in zip(ups, downs, _input_moments(encoder, downs, sequences), strict=True):
        kept, weights = _fewer_inputs(torch.cat([down.weight, down.bias[:, None]], dim=1), moments, width)
        up.weight, up.bias = nn.Parameter(up.weight[kept]), nn.Parameter(up.bias[kept])
        down.weight, down.bias = nn.Parameter(weights[:, :-1].contiguous()), nn.Parameter(weights[:, -1].contiguous())
        up.out_features = down.in_features = width
    encoder.transformer.config.intermediate_size = width


def _input_moments(encoder: Encoder, layers: list[nn.Linear], sequences: Iterable[Tensor]) -> list[Tensor]:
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


def _fewer_inputs(weights: Tensor, moments: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Optimal Brain Surgeon: drop the input that the others can best make up for, again and again."""
    ridge = _RIDGE * moments.diagonal()[:-1].mean() * torch.eye(len(moments), device=moments.device)
    inverse, weights = torch.linalg.inv((moments + ridge).double()), weights.double()
    kept = torch.ones(len(moments), dtype=torch.bool, device=moments.device)
    for _ in range(len(moments) - 1 - count):
        costs = (weights.square().sum(dim=0) / inverse.diagonal()).masked_fill(~kept, torch.inf)
        dropped = costs[:-1].argmin()
        shares = inverse[dropped] / inverse[dropped, dropped]
        weights.addr_(weights[:, dropped].clone(), shares, alpha=-1)
        inverse.addr_(inverse[:, dropped].clone(), shares, alpha=-1)
        kept[dropped] = False
    return kept[:-1], weights[:, kept].float()
