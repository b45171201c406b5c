"""The peers' networks in their real shapes. Timing needs no trained weights."""

import re
import tempfile
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import BertConfig, BertModel

from pathcoder.graph import Graph, encode
from pathcoder.marrow.synopsis import Synopsis
from pathcoder_export.graphs import export_encoder
from pathcoder_training.encoder import Encoder, padded

# Encodes sequences of token ids.
Bert = Callable[[list[list[int]]], object]

BERT_NAME = "google-bert/bert-base-uncased"

_WORD = re.compile(r"\w+")
_VOCABULARY, _WORDS, _WIDTH, _FILTER_WIDTHS, _BATCH = 30_000, 1500, 300, (3, 4, 5), 16
_CLASSES = 330 + 1143 + 4

_BERT_BATCH = 5
_QUESTIONS = ("What organ contains the tumor?", "What is the kind of tumor or carcinoma?")
_PHRASES = "site: lung lower lobe. histology: squamous cell carcinoma."
_WINDOW, _STRIDE = 384, 128

_ORDERS, _SYNOPSIS_TOKENS = 5, 150


class MtCnn:
    """NCI's MT-CNN: 1,500 words of 300 dimensions, and 300 filters each of widths 3, 4 and 5.

    `tuned` and `unpadded` give the same logits as `published`, more quickly.
    """

    def __init__(self) -> None:
        self._words = nn.Embedding(_VOCABULARY, _WIDTH).requires_grad_(False)
        self._filters = [nn.Conv1d(_WIDTH, _WIDTH, width).requires_grad_(False) for width in _FILTER_WIDTHS]
        self._heads = nn.Linear(len(_FILTER_WIDTHS) * _WIDTH, _CLASSES).requires_grad_(False)
        self._kernels = [
            each.weight[:, :, None].contiguous(memory_format=torch.channels_last) for each in self._filters
        ]

    def published(self, texts: Sequence[str]) -> Tensor:
        return torch.cat([self._plain(ids) for ids in _word_ids(texts).split(_BATCH)])  # type: ignore[no-untyped-call]

    def one_by_one(self, texts: Sequence[str]) -> Tensor:
        """The published layers, given one report at a time and no padding but what the widest filter needs."""
        rows = (ids[None, : max(int(ids.count_nonzero()), *_FILTER_WIDTHS)] for ids in _word_ids(texts))
        return torch.cat([self._plain(each) for each in rows])

    def tuned(self, texts: Sequence[str]) -> Tensor:
        """In the memory layout that torch's CPU convolution prefers."""
        return torch.cat([self._channels_last(ids) for ids in _word_ids(texts).split(_BATCH)])  # type: ignore[no-untyped-call]

    def unpadded(self, texts: Sequence[str]) -> Tensor:
        """Tuned, and leaving out most of the padding, which cannot change a maximum."""
        ids, logits = _word_ids(texts), torch.empty(len(texts), _CLASSES)
        lengths = ids.count_nonzero(dim=1) + max(_FILTER_WIDTHS)
        for rows in lengths.argsort().split(_BATCH):  # type: ignore[no-untyped-call]
            # torch plans anew for each shape, so there are few.
            logits[rows] = self._channels_last(ids[rows, : -(-lengths[rows].max() // 100) * 100])
        return logits

    def _plain(self, ids: Tensor) -> Tensor:
        vectors = self._words(ids).transpose(1, 2)
        return self._classified([each(vectors).relu().amax(dim=2) for each in self._filters])

    def _channels_last(self, ids: Tensor) -> Tensor:
        vectors = self._words(ids)[:, None].permute(0, 3, 1, 2)
        maps = (
            torch.conv2d(vectors, kernel, each.bias) for kernel, each in zip(self._kernels, self._filters, strict=True)
        )
        return self._classified([each.permute(0, 2, 3, 1).amax(dim=(1, 2)).relu() for each in maps])

    def _classified(self, features: list[Tensor]) -> Tensor:
        logits: Tensor = self._heads(torch.cat(features, dim=1))
        return logits


def _word_ids(texts: Sequence[str]) -> Tensor:
    """0 is the padding."""
    ids = np.zeros((len(texts), _WORDS), np.int64)
    for row, text in zip(ids, texts, strict=True):
        words = _WORD.findall(text.lower())[:_WORDS]
        row[: len(words)] = [1 + zlib.crc32(word.encode()) % (_VOCABULARY - 1) for word in words]
    return torch.from_numpy(ids)


def bert_base() -> Encoder:
    return Encoder(BertModel(BertConfig())).requires_grad_(False).eval()  # type: ignore[no-untyped-call]


def in_torch(encoder: Encoder) -> Bert:
    def encode_all(sequences: list[list[int]]) -> None:
        for start in range(0, len(sequences), _BERT_BATCH):
            encoder(*padded(sequences[start : start + _BERT_BATCH]))

    return encode_all


def in_int8(encoder: Encoder, cores: int) -> Bert:
    """Fused, quantised and run just as pathcoder's own encoders are."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bert.onnx")
        export_encoder(encoder, [range(1000, 1032)], path, "int8")
        graph = Graph(path.read_bytes())

    def encode_all(sequences: list[list[int]]) -> None:
        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(lambda ids: encode(graph, ids), sequences))

    return encode_all


def cabertnet(bert: Bert, tokenizer: Tokenizer, texts: Sequence[str]) -> None:
    """Two questions over every window of each report, then two classifiers over the answers."""
    for text in texts:
        bert([window for question in _QUESTIONS for window in squad_windows(tokenizer, question, text)])
        bert([tokenizer.encode(_PHRASES).ids] * 2)


def squad_windows(tokenizer: Tokenizer, question: str, text: str) -> list[list[int]]:
    """As transformers' SQuAD processor makes them, where the stride is the step from one to the next.

    That processor also pads the last one. Here the peer is spared that.
    """
    opening, pieces = tokenizer.encode(question).ids, tokenizer.encode(text, add_special_tokens=False).ids
    room = _WINDOW - len(opening) - 1
    starts = range(0, max(len(pieces) - room, 0) + _STRIDE, _STRIDE)
    return [[*opening, *pieces[start : start + room], opening[-1]] for start in starts]


def aspirate_bert(bert: Bert, tokenizer: Tokenizer, texts: Sequence[str]) -> None:
    """The aspirate paper's prediction: five orders of the fields, each cut to 150 word pieces."""
    for synopsis in map(Synopsis, texts):
        bert([tokenizer.encode(synopsis.render(each)).ids[:_SYNOPSIS_TOKENS] for each in synopsis.orders(_ORDERS)])
