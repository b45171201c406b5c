"""Short training from a finished model, on a registry's own labels or questions."""

import copy
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from pathcoder_training.encoder import blend_weights
from pathcoder_training.reports.config import Config
from pathcoder_training.reports.example import Example
from pathcoder_training.reports.network import Checkpoint
from pathcoder_training.reports.training import Trainer

_EPOCHS = 8
# The picker has no new question to learn here, and each passage that it moves can tip a close call.
_PICKER_STEPS, _PICKER_RATE = 200, 3e-4
# Stopping short of the tuned weights keeps what many cases taught, and undoes most of what a stray label did.
_TUNED_SHARE = 0.65
# The reports that the model gets wrong are few, and are all that it has to learn.
_MISTAKES_SHARE = 0.4
_MOST_REPEATS = 8


def tune(checkpoint: Checkpoint, examples: list[Example], met: Sequence[bool], minutes: float, seed: int) -> None:
    """`met` says which of the examples the model gets right already."""
    # A few hundred reports are learned by heart long before the time is up.
    config = Config.for_tuning(minutes, seed, 6e-5).within_epochs(_EPOCHS, len(examples))
    config = replace(config, picker=replace(config.picker, steps=_PICKER_STEPS, learning_rate=_PICKER_RATE))
    # A bundle without a reader leaves findings to the built-in one, which a few minutes could not match.
    if checkpoint.network.reader:
        checkpoint.network.add_declared_findings()
    untuned = copy.deepcopy(checkpoint.network)
    _train(checkpoint, _with_mistakes_repeated(examples, met), config)
    blend_weights(checkpoint.network, untuned, _TUNED_SHARE)


def teach(checkpoint: Checkpoint, examples: Sequence[Example], minutes: float, seed: int) -> None:
    _train(checkpoint, examples, replace(Config.for_tuning(minutes, seed, 1e-4), real_share=0.7))


def _with_mistakes_repeated(examples: list[Example], met: Sequence[bool]) -> list[Example]:
    mistakes = [example for example, right in zip(examples, met, strict=True) if not right]
    wanted = sum(met) * _MISTAKES_SHARE / (1 - _MISTAKES_SHARE)
    return examples + mistakes * (min(round(wanted / max(len(mistakes), 1)), _MOST_REPEATS) - 1)


def _train(checkpoint: Checkpoint, examples: Sequence[Example], config: Config) -> None:
    torch.manual_seed(config.seed)
    with tempfile.TemporaryDirectory() as scratch:
        trainer = Trainer(checkpoint, None, examples, config, Path(scratch))
        trainer.train_picker()
        trainer.train_reading()
