import pytest
import torch

from pathcoder.v1.aspirate_pb2 import ScoreRequest
from pathcoder.v1.gateway_pb2 import Label, LabelSynopsisResponse
from pathcoder_training.marrow.batches import Batches, Mixture
from pathcoder_training.marrow.case import Case
from pathcoder_training.marrow.network import Checkpoint
from pathcoder_training.marrow.recipes import Tuning, fine_tune, train_default
from pathcoder_training.marrow.scores import Scores
from pathcoder_training.marrow.simulation import transformer_learner
from pathcoder_training.settings import Schedule
from tests.training.marrow.tiny import CUES, tiny_base, tiny_cases

QUICK = Tuning(epochs=12, learning_rate=5e-3, generated_share=0)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tiny_base(tmp_path_factory.mktemp("base"))


def chances(model, text="comment: granulomas."):
    response = model.Score(ScoreRequest(texts=[text]))
    (score,) = response.scores
    return dict(zip(response.labels, score.probabilities, strict=True)) | {"": score.marrow_probability}


def test_labels_come_from_the_data_and_the_best_epoch_is_kept(base, tmp_path):
    model = Checkpoint.from_base(base, None, [])
    before, after = fine_tune(model, tiny_cases(100), QUICK)
    assert model.settings.labels == sorted(CUES)
    assert before.micro.f1 < after.micro.f1 == max(model.history[0]["micro_f1_by_epoch"]) == 1
    model.save(tmp_path)
    assert chances(Checkpoint.load(tmp_path)) == pytest.approx(chances(model), abs=0.01)


def test_the_default_recipe_runs_and_goes_on_from_its_state(base, tmp_path):
    first, resumed = (Checkpoint.from_base(base, 1, []) for _ in range(2))
    for seed, model in enumerate((first, resumed)):
        train_default(model, Schedule(2, 8, 1e-3), ["Skin, excision: naevus."], seed, tmp_path / "state.pt")
    assert len(first.settings.labels) == 22
    assert first.history[0]["validation_cases"] > 200
    assert chances(resumed) == chances(first)


def test_new_labels_leave_the_old_outputs_alone(base):
    model = Checkpoint.from_base(base, None, ["normal"])
    before = chances(model)
    model.add_labels(["granuloma", "normal"])
    assert model.settings.labels == ["normal", "granuloma"]
    assert {name: chances(model)[name] for name in before} == pytest.approx(before)


def test_batches_are_balanced_shuffled_and_repeatable(base):
    model = Checkpoint.from_base(base, None, ["granuloma", "normal", "unused"])
    rare = Case.marked("Iron: few\nComment: granulomas", ["granuloma", "?normal"])
    batches = Batches(model, Mixture([rare, *[Case.marked("unremarkable", ["normal"])] * 99]), 200, seed=0)
    batch = batches(0)
    is_rare = batch["targets"][:, 0] == 1
    assert 70 < is_rare.sum() < 130
    assert len(batch["input_ids"][is_rare].unique(dim=0)) == 2
    assert batch["counted"][is_rare].unique(dim=0).tolist() == [[1, 0, 0, 1]]
    assert torch.equal(batch["input_ids"], batches(0)["input_ids"])


def test_a_new_label_is_drawn_more_often_than_each_known_one(base):
    model = Checkpoint.from_base(base, None, list("abcdefgh"))
    mixture = Mixture([Case.marked("few", [label]) for label in "abcdefgh"], new_labels=frozenset("a"))
    new, *known, _ = Batches(model, mixture, 400, seed=0)(0)["targets"].sum(dim=0)
    assert new > 2 * max(known)


def test_generated_cases_say_nothing_of_a_labs_own_label(base):
    model = Checkpoint.from_base(base, None, ["granuloma", "metastatic"])
    counted = Batches(model, Mixture([], generated_share=1), 50, seed=0)(0)["counted"]
    assert (counted[:, 0].sum(), counted[:, 1].sum()) == (0, 50)


def test_a_transformer_can_be_the_simulations_learner(base):
    cases = tiny_cases(120)
    learned = transformer_learner(cases, base, None, QUICK)(range(100))
    assert list(learned["granuloma"][100:] > 0.5) == ["granuloma" in case.labels for case in cases[100:]]


def test_scores_pass_over_uncertain_labels():
    cases = [Case.marked("a", ["metastatic", "?hypocellular"]), Case.marked("b", ["normal"])]
    given = [["normal", "hypocellular"], ["normal"]]
    responses = [LabelSynopsisResponse(labels=[Label(name=name) for name in names]) for names in given]
    assert Scores(cases, responses).summary() == {
        "micro_f1": 0.5,
        "macro_f1": 0.333,
        "precision": 0.5,
        "recall": 0.5,
        "auto_labelled": 1,
        "neoplasms_dismissed": 1,
    }
