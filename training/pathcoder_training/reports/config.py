"""Every setting of a training run."""

import math
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path

from pathcoder.errors import InputError
from pathcoder_training.settings import Schedule


@dataclass(frozen=True)
class Config:
    seed: int = 0
    # Any BERT-family name or folder.
    base: str = "sentence-transformers/all-MiniLM-L6-v2"
    # The folder of the page labels, if that is not the reports' own.
    pages: str = ""
    layers: int = 6
    coder_layers: int = 3
    # 0 keeps the base's vocabulary.
    vocabulary_size: int = 12000
    # How many generated reports, and half as many synopses, join the real ones in the vocabulary and in pretraining.
    generated_texts: int = 30000
    # The share of batches that read real reports. The others read up to four times as many written and generated ones.
    real_share: float = 0.35
    # Of those others, the share that read reports rich in findings.
    abstract_share: float = 0.4
    # The share of real reports that are read with a second one in the same text.
    joined_share: float = 0.12
    dropout: bool = True
    frozen_coder_layers: int = 0
    # Whether a trained network keeps its lower layers, and what it said of reports without codes.
    holds_to_start: bool = False
    # The share of the change that is kept, from a start's weights or in finishing. It evens out small batches' noise.
    trained_share: float = 1.0
    pretraining: Schedule = field(default_factory=lambda: Schedule(5000, 160, 7e-4))
    picker: Schedule = field(default_factory=lambda: Schedule(2500, 32, 4e-3))
    reading: Schedule = field(default_factory=lambda: Schedule(8000, 48, 4e-4, weight_decay=0.05))
    # The neurons and attention heads that each layer then keeps (0 keeps all), and the training after that.
    narrowed_width: int = 768
    narrowed_heads: int = 0
    recovery: Schedule = field(default_factory=lambda: Schedule(5000, 20, 1.5e-4, weight_decay=0.05))
    # Then on the labels alone, since a network that follows a teacher can do no better than it.
    finishing: Schedule = field(default_factory=lambda: Schedule(0, 20, 1.5e-4, weight_decay=0.05))

    @classmethod
    def for_tuning(cls, minutes: float, seed: int, learning_rate: float) -> "Config":
        """Short, small steps from a trained model, half of them on written reports so that it forgets nothing."""
        picker = Schedule(1000, 16, 3e-3, minutes=minutes / 8)
        reading = Schedule(5000, 8, learning_rate, minutes=7 * minutes / 8, checkpoint_steps=200)
        return cls(seed=seed, real_share=0.5, holds_to_start=True, picker=picker, reading=reading)

    def within_epochs(self, epochs: int, reports: int) -> "Config":
        """With no more steps of reading than it takes to see each of `reports` that often."""
        most = math.ceil(epochs * reports / self.reading.batch_size / self.real_share)
        return replace(self, reading=replace(self.reading, steps=min(self.reading.steps, most)))

    def overridden(self, path: Path | None) -> "Config":
        """With the settings of a TOML file, whose tables are the schedules."""
        if path is None:
            return self
        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            for name, value in settings.items():
                if isinstance(value, dict):
                    settings[name] = replace(getattr(self, name), **value)
            return replace(self, **settings)
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is no training config: {error}") from None
