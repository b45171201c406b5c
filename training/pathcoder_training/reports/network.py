"""The networks of the report models. Each child of `ReportNetwork` becomes one graph of a bundle."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from pathcoder.errors import InputError
from pathcoder.findings.declaration import DECLARATIONS
from pathcoder.findings.rows import EVIDENCE, POINTER, SUMMANDS, row_names
from pathcoder.reports.questions import PROCEDURES, SIDES, VERDICTS
from pathcoder_training.encoder import TOKENIZER, Encoder, load_weights, save_weights, set_weights
from pathcoder_training.terminology.labels import Labels

CONFIG = "network.json"
MASKED = -1e4


class _ImageRowConv(nn.Conv1d):
    """Takes its sequence as an image one pixel high, for which ONNX Runtime has quicker kernels."""

    def __init__(self, width: int, reach: int) -> None:
        super().__init__(width, width, 3)
        self._reach = reach

    def forward(self, image: Tensor) -> Tensor:
        kernel = self.weight.unsqueeze(2)
        return torch.conv2d(image, kernel, self.bias, padding=(0, self._reach), dilation=(1, self._reach))


class Picker(nn.Module):
    """Scores every token of a report, for the diagnosis and for each question, with a few thin convolutions."""

    def __init__(self, vocabulary_size: int, width: int = 48) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary_size, width)
        nn.init.normal_(self.words.weight, std=0.3)
        self.layers = nn.ModuleList(_ImageRowConv(width, reach) for reach in (1, 2, 4, 8, 16, 32))
        self.diagnosis = nn.Linear(width, 1)
        self.question = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))

    def forward(self, ids: Tensor, question_bags: Tensor) -> Tensor:
        """Logits of [report, the diagnosis and then each question, token]."""
        image = functional.dropout(self.words(ids), 0.1, self.training).transpose(1, 2).unsqueeze(2)
        for layer in self.layers:
            image = image + layer(image).relu()
        features = image.squeeze(2)
        present = (question_bags >= 0).unsqueeze(-1).float()
        questions = self.question((self.words(question_bags.clamp(min=0)) * present).sum(1) / present.sum(1).sqrt())
        diagnosis = self.diagnosis(features.transpose(1, 2)).transpose(1, 2)
        # Few tokens matter, so that is where learning starts.
        return torch.cat([diagnosis, questions @ features / 4], dim=1) - 4


class Tagger(nn.Module):
    """For each token: is it a tumour's mention, is it the main one, and whose is it.

    For the text: its verdict, and how far each token speaks for each procedure.
    """

    def __init__(self, width: int, link_width: int = 16) -> None:
        super().__init__()
        self.tokens = nn.Linear(width, 2 + link_width)
        self.verdict = nn.Linear(width, len(VERDICTS))
        self.procedure = _zeroed(nn.Linear(width, len(PROCEDURES) - 1))
        # Weights from before the last verdict existed must go on not giving it.
        with torch.no_grad():
            self.verdict.weight[-1], self.verdict.bias[-1] = 0, -8

    def forward(self, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        tags = self.tokens(hidden)
        return tags[..., 0] - 3, tags[..., 1], tags[..., 2:], self.verdict(hidden[:, 0]), self.procedure(hidden) - 8


class _TumorView(nn.Module):
    """Looks at the token vectors from one tumour's place."""

    REACHES = (3, 8, 20, 50, 120)

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.token, self.tumor = nn.Linear(width, 2 * inner), nn.Linear(width, 2 * inner)
        self.nearness = nn.Linear(2 * len(self.REACHES) + 2, inner)
        self.rival_nearness = _zeroed(nn.Linear(2 * len(self.REACHES) + 2, inner, bias=False))

    def features(self, hidden: Tensor, anchors: Tensor, rivals: Tensor) -> Tensor:
        """`anchors` is [report, tumour, token], each row summing to 1. `rivals` is the same for the other tumours."""
        token_term, token_gate = self.token(hidden).unsqueeze(1).chunk(2, dim=-1)
        tumor_term, tumor_gate = self.tumor(anchors @ hidden).unsqueeze(2).chunk(2, dim=-1)
        nearness = self.nearness(self._around(anchors)) + self.rival_nearness(self._around(rivals))
        return functional.gelu(token_term + tumor_term + token_gate * tumor_gate + nearness)

    def _around(self, anchors: Tensor) -> Tensor:
        """How much of the tumour's weight lies on each token, before it, and within each reach to either side."""
        so_far = anchors.float().cumsum(dim=-1)
        steps = torch.tensor([side * reach for side in (-1, 1) for reach in self.REACHES], device=anchors.device)
        places = torch.arange(anchors.shape[-1], device=anchors.device)[:, None] + steps
        # Before the window none of the weight has come yet, and after it all has.
        there = so_far[..., places.clamp(0, anchors.shape[-1] - 1)] * (places >= 0)
        return 3 * torch.cat([anchors[..., None], so_far[..., None], (there - so_far[..., None]).abs()], dim=-1)


class Answerer(_TumorView):
    """Tags each question's answer about a tumour, and sums up the rest."""

    SUMMARIES = 4

    def __init__(self, width: int, inner: int = 192) -> None:
        super().__init__(width, inner)
        self.question = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, inner + 1))
        self.attention = nn.Linear(inner, self.SUMMARIES)
        self.summary = nn.Linear((self.SUMMARIES + 1) * width, width)
        self.norm = nn.LayerNorm(width)
        self.side = nn.Linear(width, len(SIDES))

    def forward(
        self, hidden: Tensor, mask: Tensor, anchors: Tensor, rivals: Tensor, questions: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """`questions` is [question, width].

        Returns the answer logits [report, tumour, question, token], each tumour's side logits and context,
        and the logit that each question was taught.
        """
        features = self.features(hidden, anchors, rivals)
        asked = self.question(questions)
        answers = (features @ asked[:, 1:].T).transpose(2, 3) / 2 - 4
        attention = (self.attention(features).transpose(2, 3) + (1 - mask[:, None, None]) * MASKED).softmax(dim=-1)
        summaries = (attention @ hidden.unsqueeze(1)).flatten(2)
        contexts = self.norm(self.summary(torch.cat([anchors @ hidden, summaries], dim=-1)))
        return answers, self.side(contexts), contexts, asked[:, 0]


class FindingReader(_TumorView):
    """Gives the rows of `pathcoder.findings.rows` for a tumour, and tells which finding a question asks for."""

    def __init__(self, width: int, names: Sequence[str], inner: int = 256) -> None:
        super().__init__(width, inner)
        self.names = list(names)
        # The second is a short cut past the tumour, by which the rows learn their words quickly.
        self.rows, self.plain_rows = nn.Linear(inner, len(names)), nn.Linear(width, len(names), bias=False)
        self.topics = nn.Linear(width, len(names))
        with torch.no_grad():
            self.tumor.weight /= 4
            for row, name in enumerate(names):
                self.rows.bias[row] = -7 * name.endswith((EVIDENCE, POINTER, SUMMANDS))

    def forward(self, hidden: Tensor, anchors: Tensor, rivals: Tensor, questions: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of [report, tumour, row, token], and of [question, row], where a pointer's row names its finding."""
        rows = self.rows(self.features(hidden, anchors, rivals)) + self.plain_rows(hidden).unsqueeze(1)
        return rows.transpose(2, 3), self.topics(questions)


def _zeroed(layer: nn.Linear) -> nn.Linear:
    """A layer that older weights lack must change nothing until it is trained."""
    for each in layer.parameters():
        nn.init.zeros_(each)
    return layer


class Classifier(nn.Module):
    """The site and the histology, from the phrases' vector beside the context. Either may be zero."""

    def __init__(self, width: int, labels: Labels, inner: int = 512) -> None:
        super().__init__()
        self.mix = nn.Sequential(nn.Linear(2 * width, inner), nn.GELU(), nn.LayerNorm(inner), nn.Dropout(0.1))
        self.sites, self.histologies = nn.Linear(inner, len(labels.sites)), nn.Linear(inner, len(labels.histologies))

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        mixed = self.mix(views)
        return self.sites(mixed), self.histologies(mixed)


class ReportNetwork(nn.Module):
    def __init__(self, encoder: Encoder, coder: Encoder, labels: Labels, rows: Sequence[str] = ()) -> None:
        super().__init__()
        encoder.see_lines()
        self.picker = Picker(encoder.transformer.config.vocab_size)
        self.encoder, self.tagger, self.answerer = encoder, Tagger(encoder.width), Answerer(encoder.width)
        self.coder, self.classifier = coder, Classifier(encoder.width, labels)
        # Bundles before format 4 have none.
        self.reader = FindingReader(encoder.width, rows) if rows else None

    def add_declared_findings(self) -> None:
        """Gives the reader rows for each finding and value that is declared now, and keeps those that it has."""
        old = self.reader
        self.reader = FindingReader(
            self.encoder.width, list(dict.fromkeys([*(old.names if old else ()), *row_names(DECLARATIONS.values())]))
        )
        set_weights(self.reader, old.state_dict() if old else {})


@dataclass
class Checkpoint:
    network: ReportNetwork
    tokenizer: Tokenizer
    labels: Labels
    # One entry for each run of training: what it read, its settings and its scores.
    history: list[dict[str, Any]]

    @classmethod
    def without_weights(cls, folder: Path) -> "Checkpoint":
        """From the files that a checkpoint shares with a bundle."""
        if not (folder / CONFIG).is_file():
            raise InputError(f"{folder} is no checkpoint of the report models: it has no {CONFIG}")
        config, labels = json.loads((folder / CONFIG).read_bytes()), Labels.load(folder)
        encoder, coder = (Encoder.from_description(config[name]) for name in ("encoder", "coder"))
        network = ReportNetwork(encoder, coder, labels, config.get("finding_rows", ()))
        return cls(network, Tokenizer.from_file(str(folder / TOKENIZER)), labels, config["history"])

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        checkpoint = cls.without_weights(folder)
        load_weights(checkpoint.network, folder)
        return checkpoint

    def save_without_weights(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        shapes = {"encoder": self.network.encoder.description(), "coder": self.network.coder.description()}
        rows = self.network.reader.names if self.network.reader else []
        (folder / CONFIG).write_text(json.dumps(shapes | {"finding_rows": rows, "history": self.history}, indent=1))
        self.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        self.labels.save(folder)

    def save(self, folder: Path) -> None:
        self.save_without_weights(folder)
        save_weights(self.network, folder)
