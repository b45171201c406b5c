"""Multi-label fine-tuning that keeps the best epoch by micro F1."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from pathcoder_training.loop import Batch, fit
from pathcoder_training.marrow.batches import Batches, Mixture
from pathcoder_training.marrow.case import Case
from pathcoder_training.marrow.network import Checkpoint
from pathcoder_training.marrow.scores import score
from pathcoder_training.settings import Schedule

_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7)
# On a validation set of a few hundred cases, a smaller gain than this is chance.
_WORTH_MOVING_THRESHOLD = 0.005
# Generated text is easy to fit exactly, which would make the model sure of itself on text that is not.
_SMOOTHING = 0.002


def train(
    model: Checkpoint,
    mixture: Mixture,
    validation: Sequence[Case],
    schedule: Schedule,
    seed: int = 0,
    state_file: Path | None = None,
    quick_head: bool = False,
) -> None:
    """Train `model` in place. An epoch is `schedule.checkpoint_steps` steps, and the best on `validation` is kept.

    With a `state_file`, a stopped run goes on from it, and the last epoch is kept.
    """
    torch.manual_seed(seed)
    network = model.network
    network.pointer = None
    epochs: list[float] = []
    best: dict[str, Tensor] = {}

    def losses(batch: Batch) -> dict[str, Tensor]:
        logits, _ = network(batch["input_ids"], batch["attention_mask"])
        return {"labels": label_loss(logits.float(), batch["targets"], batch["counted"])}

    def keep_if_best(step: int) -> None:
        epochs.append(round(score(model, validation).micro.f1, 4))
        if epochs[-1] == max(epochs):
            best.update({name: weights.detach().clone() for name, weights in network.state_dict().items()})

    with tempfile.TemporaryDirectory() as scratch:
        batches = Batches(model, mixture, schedule.batch_size, seed)
        at_epoch = keep_if_best if validation and not state_file else None
        state_file = state_file or Path(scratch, "marrow.pt")
        fit(network, batches, losses, schedule, state_file, at_epoch, list(network.head.parameters()) * quick_head)
    if best:
        network.load_state_dict(best)
    conclude(model, mixture, validation, schedule, seed, epochs)


def label_loss(logits: Tensor, targets: Tensor, counted: Tensor) -> Tensor:
    smoothed = targets.clamp(_SMOOTHING / 4, 1 - _SMOOTHING)
    return binary_cross_entropy_with_logits(logits, smoothed, counted, reduction="sum") / len(logits)


def conclude(
    model: Checkpoint,
    mixture: Mixture,
    validation: Sequence[Case],
    schedule: Schedule,
    seed: int,
    epochs: Sequence[float] = (),
) -> None:
    """Choose a trained model's threshold, and add the run to its history."""
    if validation:
        _choose_threshold(model, validation)
    model.history.append(
        {
            "cases": len(mixture.cases),
            "generated_share": mixture.generated_share,
            "validation_cases": len(validation),
            "schedule": asdict(schedule),
            "seed": seed,
            "micro_f1_by_epoch": list(epochs),
            "validation": score(model, validation).summary() if validation else None,
        }
    )


def _choose_threshold(model: Checkpoint, validation: Sequence[Case]) -> None:
    gains = {}
    for threshold in _THRESHOLDS:
        model.settings = replace(model.settings, threshold=threshold)
        gains[threshold] = score(model, validation).micro.f1 - _WORTH_MOVING_THRESHOLD * (threshold != 0.5)
    model.settings = replace(model.settings, threshold=max(gains, key=gains.__getitem__))
