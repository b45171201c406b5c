"""Distilling and teaching the pointer, on a tiny model."""

import json

import pytest
import torch
from click.testing import CliRunner

from pathcoder.cli.training import marrow_stages as stages
from pathcoder.marrow.flow import SynopsisLabeler
from pathcoder.v1.aspirate_pb2 import ScoreRequest
from pathcoder_training.marrow.batches import Mixture
from pathcoder_training.marrow.distillation import distil
from pathcoder_training.marrow.network import Checkpoint
from pathcoder_training.marrow.pointing import teach_pointer
from pathcoder_training.marrow.recipes import Tuning, fine_tune
from pathcoder_training.marrow.scores import score
from pathcoder_training.settings import Schedule, Shape
from tests.training.marrow.tiny import CUES, tiny_base, tiny_cases

SMALLER = Shape(layers=1, heads=1, neurons=2)
MIXTURE = Mixture(tiny_cases(60), other_texts=["many small round"])


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    model = Checkpoint.from_base(tiny_base(tmp_path_factory.mktemp("base")), None, [])
    fine_tune(model, tiny_cases(100), Tuning(epochs=12, learning_rate=5e-3, generated_share=0))
    model.save(folder)
    return folder


def test_a_student_comes_closer_to_its_teachers_vectors_and_keeps_the_labels(teacher, tmp_path):
    whole = Checkpoint.load(teacher)
    pruned, taught = (
        distil(whole, SMALLER, MIXTURE, Schedule(steps, 8, 1e-3), 0, tmp_path / f"{steps}.pt") for steps in (0, 40)
    )
    request = ScoreRequest(texts=[case.text for case in tiny_cases(20)], embed=True)
    wanted, before, after = (
        torch.tensor([list(each.embedding) for each in model.Score(request).scores])
        for model in (whole, pruned, taught)
    )
    assert (after - wanted).norm() < (before - wanted).norm()
    assert score(taught, tiny_cases(30)).micro.f1 == 1


def test_the_commands_leave_a_smaller_checkpoint_with_a_pointer(teacher, tmp_path):
    quick = ["--steps", "2", "--batch-size", "4"]
    shape = ["--heads", "1", "--neurons", "2"]
    runner = CliRunner(catch_exceptions=False)
    run = json.loads(runner.invoke(stages.distil, [str(teacher), "--output", str(tmp_path), *shape, *quick]).stdout)
    runner.invoke(stages.point, [str(tmp_path), *quick])
    student = Checkpoint.load(tmp_path)
    assert student.history[-1] == run
    assert student.network.encoder.shape == SMALLER
    assert student.network.pointer
    assert not list(tmp_path.glob("*.pt"))


def test_the_pointer_learns_the_word_that_a_knockout_finds(teacher, tmp_path):
    model = Checkpoint.load(teacher)
    teach_pointer(model, MIXTURE, Schedule(30, 8, 3e-3), 0, tmp_path / "state.pt")
    decisive = 0
    for label, cue in CUES.items():
        text = f"iron: few small large. comment: {cue}."
        words, falls = SynopsisLabeler(model).knockout(text)
        (pointed,) = model.Score(ScoreRequest(texts=[text], point=True)).scores
        weights = list(pointed.pointers[model.settings.labels.index(label)].weights)
        # The tiny model may give one label for want of the others' cues, and then no word matters to it.
        if words[falls[label].argmax()][0] == text.index(cue):
            decisive += 1
            assert pointed.token_starts[weights.index(max(weights))] == text.index(cue)
    assert decisive >= len(CUES) - 1
