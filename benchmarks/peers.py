"""The peers' networks in their real shapes. Timing needs no trained weights."""

import re
import zlib
from collections.abc import Callable, Sequence

import torch
from torch import nn
from transformers import BertConfig, BertModel

Peer = Callable[[Sequence[str]], object]

_WORD = re.compile(r"\w+")
_VOCABULARY = 30_000


def _ids(text: str) -> list[int]:
    return [zlib.crc32(word.encode()) % _VOCABULARY for word in _WORD.findall(text.lower())]


def mt_cnn() -> Peer:
    """NCI's MT-CNN: 1,500 words of 300 dimensions, 300 filters each of widths 3, 4 and 5, in batches."""
    words, heads = nn.Embedding(_VOCABULARY, 300), nn.Linear(900, 330 + 1143 + 4)
    filters = [nn.Conv1d(300, 300, width) for width in (3, 4, 5)]

    @torch.inference_mode()
    def code(texts: Sequence[str]) -> None:
        for start in range(0, len(texts), 16):
            ids = torch.tensor([(_ids(text) + [0] * 1500)[:1500] for text in texts[start : start + 16]])
            vectors = words(ids).transpose(1, 2)
            heads(torch.cat([each(vectors).relu().amax(dim=2) for each in filters], dim=1))

    return code


def cabertnet() -> Peer:
    """BERT-base for two questions over windows of 384 that overlap by 128. It gets one token a word."""
    bert = BertModel(BertConfig()).eval()  # type: ignore[no-untyped-call]

    @torch.inference_mode()
    def code(texts: Sequence[str]) -> None:
        for ids in map(_ids, texts):
            for start in range(0, max(len(ids) - 128, 1), 384 - 128):
                bert(torch.tensor([ids[start : start + 384]] * 2))

    return code
