"""Trains the report models: the picker first, then the extractor and the coder together."""

import copy
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch
from tqdm import tqdm

from pathcoder.reports.passages import MAX_WINDOW_TOKENS
from pathcoder_training.encoder import blend_weights, stop_dropout
from pathcoder_training.loop import Batch, best_device, fit
from pathcoder_training.pruning import shrunk
from pathcoder_training.reports.batches import Batcher
from pathcoder_training.reports.config import Config
from pathcoder_training.reports.draws import Draws
from pathcoder_training.reports.example import Example
from pathcoder_training.reports.generator import Generator
from pathcoder_training.reports.mixer import Mixer
from pathcoder_training.reports.network import Checkpoint, ReportNetwork
from pathcoder_training.reports.noise import with_noise
from pathcoder_training.reports.objective import context_hits, losses
from pathcoder_training.reports.picking import ScoredReport, own_questions, score_reports, train_picker
from pathcoder_training.reports.wordings import Wordings
from pathcoder_training.reports.written import cases
from pathcoder_training.settings import Schedule, Shape
from pathcoder_training.terminology.tree import Tree

_NARROWING_REPORTS = 200
_JOINED_TOKENS = 220
# For each labelled real report, where a teacher can stand in for labels.
_UNLABELLED_SHARE = 0.25
# Reports with several primaries are few.
_SEVERAL_REPEATS = 5
# The second primaries that one operation commonly finds, by organ and side.
_COMPANIONS = {
    ("C50", "left"): ("C50", "right"), ("C50", "right"): ("C50", "left"), ("C67", ""): ("C61", ""),
    ("C34", "left"): ("C34", "right"), ("C34", "right"): ("C34", "left"),
}  # fmt: skip


class Trainer:
    """Changes `checkpoint` in place. Each stage resumes from its own file in `folder`."""

    def __init__(
        self, checkpoint: Checkpoint, tree: Tree | None, real: Sequence[Example], config: Config, folder: Path
    ) -> None:
        self._checkpoint, self._real, self._config, self._folder = checkpoint, real, config, folder
        tokenizer = checkpoint.tokenizer
        self._original = copy.deepcopy(checkpoint.network).eval().to(best_device()) if config.holds_to_start else None
        self._separator = tokenizer.id_to_token(tokenizer.encode("").ids[1])
        draws = Draws(checkpoint.labels, tree, real)
        self._mixer = Mixer(Generator(draws), real, self._separator)
        self._own_questions = own_questions(real)
        self._wordings = Wordings([each.text for each in cases()], self._own_questions)
        reader = checkpoint.network.reader
        self._batcher = Batcher(tokenizer, checkpoint.labels, draws, self._wordings, reader.names if reader else ())

    def train_picker(self) -> None:
        checkpoint, config = self._checkpoint, self._config
        sources = (self._real, self._mixer, self._wordings)
        train_picker(
            checkpoint.network.picker,
            checkpoint.tokenizer,
            *sources,
            config.picker,
            config.seed,
            self._folder / "picker.pt",
            self._original.picker if self._original else None,
        )

    def train_reading(self, dev: Sequence[Example] = ()) -> None:
        if self._config.reading.steps:
            self._train_reading("reading", self._config.reading, dev)
            self._count_codes()

    def narrow(self, dev: Sequence[Example] = (), unlabelled: Sequence[Example] = ()) -> None:
        """Makes the encoder quicker to run, and trains it back to its accuracy, on `unlabelled` reports too."""
        config, network, tokenizer = self._config, self._checkpoint.network, self._checkpoint.tokenizer
        wide, narrow = network.encoder.shape, Shape(heads=config.narrowed_heads, neurons=config.narrowed_width)
        if not (0 < narrow.neurons < wide.neurons or 0 < narrow.heads < wide.heads):
            return
        rng = random.Random(config.seed)
        real = score_reports(network.picker.eval(), tokenizer, rng.choices(self._real, k=_NARROWING_REPORTS))
        samples = [each.passages(self._separator, rng) for each in real]
        samples += [self._mixer.invented(rng) for _ in range(3 * _NARROWING_REPORTS)]
        sequences = [tokenizer.encode(each.text).ids[:MAX_WINDOW_TOKENS] for each in samples]
        teacher = copy.deepcopy(network).eval().to(best_device())
        network.encoder = shrunk(network.encoder, sequences, narrow)
        # The coder was not narrowed, so it has nothing to recover.
        network.coder.requires_grad_(False)
        self._train_reading("recovery", config.recovery, dev, teacher, unlabelled)
        if config.finishing.steps:
            recovered = copy.deepcopy(network)
            network.coder.requires_grad_(True)
            self._train_reading("finishing", config.finishing, dev)
            blend_weights(network, recovered, config.trained_share)

    def _train_reading(
        self,
        stage: str,
        schedule: Schedule,
        dev: Sequence[Example],
        teacher: ReportNetwork | None = None,
        unlabelled: Sequence[Example] = (),
    ) -> None:
        config, network, tokenizer = self._config, self._checkpoint.network, self._checkpoint.tokenizer
        picker = network.picker.eval().to(best_device())
        real, others = (score_reports(picker, tokenizer, each) for each in (self._real, unlabelled))
        dev_passages = [each.passages(self._separator) for each in score_reports(picker, tokenizer, dev)]
        size = schedule.batch_size
        for encoder in (network.encoder, network.coder) if self._original else ():
            encoder.freeze_lower_half()
        if config.frozen_coder_layers:
            for part in (
                network.coder.transformer.get_submodule("embeddings"),
                *network.coder.layers[: config.frozen_coder_layers],
            ):
                part.requires_grad_(False)
        # A teacher keeps a network from learning by heart, and dropout would only blur the lesson.
        if teacher or not config.dropout:
            stop_dropout(network.encoder, network.coder)
        drawn = real + [each for each in real if len(each.example.tumors) > 1] * _SEVERAL_REPEATS
        drawn += [each for each in real if _is_scarce(each.example)]

        by_place = defaultdict(list)
        for each in real:
            by_place[_place(each.example)].append(each)
        companions = {place: by_place[other] for place, other in _COMPANIONS.items()}

        def make_batch(number: int) -> Batch:
            rng = random.Random(f"{stage} {config.seed} {number}")
            # Long and short reports take turns, so that little of a batch is padding.
            if int((number + 1) * config.real_share) > int(number * config.real_share):
                examples = self._real_examples(rng, drawn, companions, size)
                examples += [self._mixer.invented(rng, most_filler=10) for _ in range(size) if rng.random() < 0.08]
                for each in rng.choices(others, k=round(size * _UNLABELLED_SHARE)) if others else ():
                    examples.append(with_noise(rng, each.passages(self._separator, rng)))
            elif rng.random() < config.abstract_share:
                examples = [self._mixer.abstract(rng) for _ in range(3 * size)]
            else:
                examples = [self._mixer.invented(rng) for _ in range(3 * size)]
                examples += [self._mixer.terse(rng) for _ in range(5 * size)]
            return self._batcher(rng, examples, term_count=size)

        scores: dict[str, float] = {}

        def at_checkpoint(step: int) -> None:
            scores.update(self._dev_scores(dev_passages))
            tqdm.write(f"step {step}: {scores}", file=sys.stderr)

        steps = fit(
            network,
            make_batch,
            partial(losses, network, original=self._original, teacher=teacher),
            schedule,
            self._folder / f"{stage}.pt",
            at_checkpoint if dev else None,
            quick=() if teacher else self._quick_parameters(),
            layers=network.encoder.layers,
        )
        self._checkpoint.history.append(
            {"stage": stage, "reports": len(real), "steps": steps, "settings": asdict(config), "scores": scores}
        )

    def _real_examples(
        self,
        rng: random.Random,
        real: Sequence[ScoredReport],
        companions: Mapping[tuple[str, str], Sequence[ScoredReport]],
        count: int,
    ) -> list[Example]:
        examples = []
        for report in rng.choices(real, k=count):
            if rng.random() < self._config.joined_share:
                other = rng.choice(rng.choice((real, companions.get(_place(report.example)) or real)))
                halves = (each.passages(self._separator, rng, _JOINED_TOKENS) for each in (report, other))
                examples.append(with_noise(rng, self._mixer.side_by_side(rng, *halves)))
            else:
                examples.append(self._mixer.varied(rng, report.passages(self._separator, rng)))
        return examples

    def _quick_parameters(self) -> list[torch.nn.Parameter]:
        """Those in which something new is mostly learned."""
        network = self._checkpoint.network
        parts: list[torch.nn.Module | None]
        if self._original:
            parts = [network.answerer if self._own_questions else network.reader]
        else:
            parts = [network.reader, network.tagger, network.answerer.rival_nearness]
        return [each for part in parts if part for each in part.parameters()]

    def _count_codes(self) -> None:
        """Evaluation's culling curve needs each code's number of real training reports."""
        tumors = {each.id or place: each.tumors for place, each in enumerate(self._real)}.values()
        counts = Counter(code for some in tumors for each in some for code in (*each.sites[:1], *each.histologies[:1]))
        for label in (*self._checkpoint.labels.sites, *self._checkpoint.labels.histologies):
            label["reports"] = label.get("reports", 0) + counts[label["code"]]

    def _dev_scores(self, dev: Sequence[Example]) -> dict[str, float]:
        """A quick view of progress. `pathcoder evaluate` measures the whole product."""
        network = self._checkpoint.network.eval()
        batches = (self._batcher(random.Random(0), dev[start : start + 8], 0) for start in range(0, len(dev), 8))
        hits = [
            context_hits(network, {name: each.to(best_device()) for name, each in batch.items()}) for batch in batches
        ]
        sites, histologies = (round(torch.cat(axis).float().mean().item(), 3) for axis in zip(*hits, strict=True))
        return {"dev_site": sites, "dev_histology": histologies}


def _place(example: Example) -> tuple[str, str]:
    """The organ and the side of the main tumour."""
    return next(((each.sites[0][:3], each.side or "") for each in example.tumors if each.sites), ("", ""))


def _is_scarce(example: Example) -> bool:
    """A biopsy, a sum of several parts, or a code that two phrases prove. These are read twice as often."""
    phrases = (
        each
        for tumor in example.tumors
        if tumor.proved
        for each in (*tumor.summands.values(), tumor.answers.get("site", ()))
    )
    return example.procedure == "biopsy" or any(len(each) > 1 for each in phrases)
