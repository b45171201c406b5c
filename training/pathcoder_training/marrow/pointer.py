"""A small network that tells, from one reading of a synopsis, which words a knockout would find strongest."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

ABSENT = -1e4
_WIDTH, _REACH, _BLOCKS = 128, 7, 2


class Pointer(nn.Module):
    def __init__(self, width: int, label_count: int) -> None:
        super().__init__()
        self.vectors = nn.Linear(width, _WIDTH)
        self.standing = nn.Linear(3 * (label_count + 1), _WIDTH, bias=False)
        self.blocks = nn.ModuleList(_Block() for _ in range(_BLOCKS))
        self.promise = nn.Linear(_WIDTH + 3 * (label_count + 1), label_count, bias=False)

    def forward(self, hidden: Tensor, attention_mask: Tensor, token_logits: Tensor) -> Tensor:
        """[batch, token, label]. Only the differences between the tokens' logits are read."""
        absent = attention_mask[..., None] == 0
        logits = token_logits.masked_fill(absent, ABSENT)
        behind = logits - logits.amax(dim=1, keepdim=True)
        standing = torch.cat([behind.exp(), (behind / 4).exp(), logits.softmax(dim=1)], dim=-1)
        features = self.vectors(hidden) + self.standing(standing)
        for block in self.blocks:
            features = features + block(features, absent)
        promise: Tensor = self.promise(torch.cat([features, standing], dim=-1))
        return promise


class _Block(nn.Module):
    """Shows each token its neighbours, and the strongest of what the whole text says."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_WIDTH)
        self.near = nn.Conv1d(_WIDTH, _WIDTH, _REACH, padding=_REACH // 2, groups=_WIDTH, bias=False)
        self.up = nn.Linear(2 * _WIDTH, 2 * _WIDTH)
        self.whole = nn.Linear(_WIDTH, 2 * _WIDTH, bias=False)
        self.down = nn.Linear(2 * _WIDTH, _WIDTH)

    def forward(self, features: Tensor, absent: Tensor) -> Tensor:
        own = self.norm(features)
        near = self.near(own.masked_fill(absent, 0).transpose(1, 2)).transpose(1, 2)
        whole = own.masked_fill(absent, ABSENT).amax(dim=1, keepdim=True)
        change: Tensor = self.down(gelu(self.up(torch.cat([own, near], dim=-1)) + self.whole(whole)))
        return change
