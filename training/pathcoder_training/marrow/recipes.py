"""The ways to train: the default model's stages from generated text, and a lab's model from its own cases."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import torch

from pathcoder.errors import InputError
from pathcoder.marrow.labels import STANDARD
from pathcoder_training.encoder import stop_dropout
from pathcoder_training.marrow.batches import Mixture
from pathcoder_training.marrow.case import Case, distinct
from pathcoder_training.marrow.case_files import DEVELOPMENT_CASES, WRITTEN_CASES, read_cases
from pathcoder_training.marrow.distillation import distil
from pathcoder_training.marrow.network import Checkpoint
from pathcoder_training.marrow.pointing import teach_pointer
from pathcoder_training.marrow.scores import Scores, score
from pathcoder_training.marrow.splits import monte_carlo_split
from pathcoder_training.marrow.train import conclude, train
from pathcoder_training.settings import Schedule, Shape

MIN_CASES = 10


def train_default(
    model: Checkpoint, schedule: Schedule, other_texts: Sequence[str], seed: int, state_file: Path
) -> None:
    """Teach `model`, in place, the standard labels and the counts' meaning."""
    torch.manual_seed(seed)
    model.add_labels(STANDARD)
    model.settings = replace(model.settings, reads_counts=True)
    # Dropout takes half of a CPU's time, and text that is generated afresh needs none.
    stop_dropout(model.network)
    mixture = _default_mixture(other_texts)
    train(model, mixture, read_cases([DEVELOPMENT_CASES]), schedule, seed, state_file, quick_head=True)


def shrink_default(
    teacher: Checkpoint, shape: Shape, schedule: Schedule, other_texts: Sequence[str], seed: int, state_file: Path
) -> Checkpoint:
    """A model of `shape` that answers as `teacher` does."""
    mixture = _default_mixture(other_texts)
    student = distil(teacher, shape, mixture, schedule, seed, state_file)
    conclude(student, mixture, read_cases([DEVELOPMENT_CASES]), schedule, seed)
    return student


def point_default(model: Checkpoint, schedule: Schedule, seed: int, state_file: Path) -> None:
    teach_pointer(model, _default_mixture(()), schedule, seed, state_file)


def _default_mixture(other_texts: Sequence[str]) -> Mixture:
    return Mixture(read_cases([WRITTEN_CASES]), generated_share=0.75, other_texts=other_texts, token_noise=0.03)


@dataclass(frozen=True)
class Tuning:
    """The epochs and the batch size are the paper's."""

    epochs: int = 10
    batch_size: int = 16
    # The paper's code uses 5e-5, but over some ten times as many steps.
    learning_rate: float = 1e-4
    # Generated cases keep the labels, and the sense of what is no marrow, that the lab's cases do not show.
    generated_share: float = 0.25
    seed: int = 0

    def schedule(self, case_count: int) -> Schedule:
        steps = math.ceil(case_count / (1 - self.generated_share) / self.batch_size)
        return Schedule(
            steps * self.epochs, self.batch_size, self.learning_rate, warmup_share=0.1, checkpoint_steps=steps
        )


def fine_tune(model: Checkpoint, cases: Sequence[Case], tuning: Tuning) -> tuple[Scores, Scores]:
    """Train `model` in place on four fifths of the cases. Returns its scores on the rest, before and after."""
    cases = distinct(cases)
    if len(cases) < MIN_CASES:
        raise InputError(f"training needs at least {MIN_CASES} different labelled cases, and there are {len(cases)}")
    training, validation = monte_carlo_split(cases, Random(tuning.seed))
    torch.manual_seed(tuning.seed)
    new_labels = frozenset(label for case in cases for label in case.labels) - set(model.settings.labels)
    model.add_labels(new_labels)
    if not model.settings.labels:
        raise InputError("no case has a label to learn")
    before = score(model, validation)
    mixture = Mixture(training, tuning.generated_share, new_labels=new_labels)
    train(model, mixture, validation, tuning.schedule(len(training)), tuning.seed)
    return before, score(model, validation)


def cross_validate(
    start: Callable[[], Checkpoint], cases: Sequence[Case], tunings: Sequence[Tuning]
) -> Iterator[Scores]:
    """Each tuning's validation scores, from a fresh model and the split that its seed gives."""
    return (fine_tune(start(), cases, tuning)[1] for tuning in tunings)
