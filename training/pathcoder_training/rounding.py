"""Lets an encoder train as it will be served, in int8. A pruned one has few neurons to average the rounding out."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from pathcoder_training.encoder import Encoder


@contextmanager
def rounded_to_int8(encoder: Encoder) -> Iterator[None]:
    """Afterwards the weights stay rounded, so that the export loses nothing of them."""
    products = [each for each in encoder.modules() if isinstance(each, nn.Linear)]
    for each in products:
        parametrize.register_parametrization(each, "weight", _RoundedRows())
    # Only these inputs have outliers that make the steps coarse.
    feed_forward = (part.dense for layer in encoder.layers for part in (layer.intermediate, layer.output))
    hooks = [each.register_forward_pre_hook(_round_input) for each in feed_forward]
    try:
        yield
    finally:
        for hook in hooks:
            hook.remove()
        for each in products:
            parametrize.remove_parametrizations(each, "weight")


class _RoundedRows(nn.Module):
    def forward(self, weight: Tensor) -> Tensor:
        return _rounded(weight, weight.detach().abs().amax(dim=1, keepdim=True) / 127)


def _round_input(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    least, most = inputs[0].detach().aminmax()
    return _rounded(inputs[0], (most - least) / 255)


def _rounded(values: Tensor, step: Tensor) -> Tensor:
    """The gradient passes as if nothing were rounded."""
    with torch.no_grad():
        change = (values / step).round_().mul_(step).sub_(values)
    return values + change
