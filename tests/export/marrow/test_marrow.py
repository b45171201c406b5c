import json

import pytest
from click.testing import CliRunner

from pathcoder.bundle import Bundle, seal
from pathcoder.cli.training import marrow as marrow_commands
from pathcoder.errors import InputError
from pathcoder.marrow.model import AspirateModel
from pathcoder.readers import Record
from pathcoder.review.export import export
from pathcoder.store.answer import Answer
from pathcoder.store.database import Database
from pathcoder.store.store import Store
from pathcoder.v1.aspirate_pb2 import ScoreRequest
from pathcoder_export.marrow import export_marrow, restore_marrow
from pathcoder_training.marrow.case import Case
from pathcoder_training.marrow.case_files import append_cases, read_cases
from pathcoder_training.marrow.network import Checkpoint
from pathcoder_training.marrow.pointer import Pointer
from pathcoder_training.marrow.recipes import Tuning, fine_tune
from pathcoder_training.marrow.scores import score
from tests.training.marrow.tiny import tiny_base, tiny_cases

TEXTS = ScoreRequest(texts=["iron: few. comment: granulomas.", "many small " * 100])


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tiny_base(tmp_path_factory.mktemp("base"))


@pytest.fixture
def cases(tmp_path):
    append_cases(tmp_path / "cases.jsonl", tiny_cases(100))
    return tmp_path / "cases.jsonl"


def probabilities(model):
    return [chance for each in model.Score(TEXTS).scores for chance in each.probabilities]


def run(command, *arguments):
    options = ["--epochs", "12", "--learning-rate", "0.005"]
    return json.loads(CliRunner().invoke(command, [*map(str, arguments), *options], catch_exceptions=False).stdout)


@pytest.mark.parametrize("precision", ["int8", "fp16"])
def test_a_bundle_scores_as_its_checkpoint_and_gives_it_back(base, tmp_path, precision):
    model = Checkpoint.from_base(base, None, ["normal", "metastatic"])
    export_marrow(model, tmp_path, precision)
    bundle = seal(tmp_path, precision)
    assert probabilities(AspirateModel(bundle)) == pytest.approx(probabilities(model), rel=0.05)
    assert probabilities(restore_marrow(bundle)) == pytest.approx(probabilities(model), rel=0.05)


def test_a_pointer_is_exported_and_restored_but_does_not_outlive_a_fine_tuning(base, tmp_path):
    def weights(scorer):
        (scored,) = scorer.Score(ScoreRequest(texts=TEXTS.texts[:1], point=True)).scores
        return list(scored.pointers[0].weights)

    model = Checkpoint.from_base(base, None, ["normal", "metastatic"])
    guessed = weights(model)
    model.network.pointer = Pointer(model.network.encoder.width, 2)
    export_marrow(model, tmp_path)
    bundle = seal(tmp_path, "int8")
    restored = restore_marrow(bundle)
    assert weights(model) != pytest.approx(guessed, abs=0.05)
    assert weights(AspirateModel(bundle)) == pytest.approx(weights(model), abs=0.05)
    assert weights(restored) == pytest.approx(weights(model), abs=0.05)
    fine_tune(restored, tiny_cases(20), Tuning(epochs=1, generated_share=0))
    assert restored.network.pointer is None


def test_one_command_teaches_a_bundle_a_new_label(base, cases, tmp_path):
    source, output = tmp_path / "source", tmp_path / "output"
    export_marrow(Checkpoint.from_base(base, None, ["normal", "metastatic"]), source)
    (source / "reports").mkdir()
    (source / "reports" / "table.json").write_text("[1]")
    seal(source, "int8")

    result = run(marrow_commands.fine_tune, cases, "--models", source, "--output", output)

    model = AspirateModel(Bundle(output))
    assert model.settings.labels == ["normal", "metastatic", "eosinophilia", "granuloma"]
    assert result["before"]["micro_f1"] < result["after"]["micro_f1"]
    assert score(model, tiny_cases(30)).by_label["granuloma"].f1 == 1
    assert Bundle(output).read_json("reports/table.json") == [1]
    assert "generated text" in (output / "marrow" / "MODEL_CARD.md").read_text("utf-8")
    with pytest.raises(InputError, match="not empty"):
        run(marrow_commands.fine_tune, cases, "--models", source, "--output", output)


def test_the_review_pages_export_can_be_trained_on(base, local, tmp_path):
    cases = [*tiny_cases(20), Case("Skin, excision: naevus.", frozenset(), id="skin")]
    records = [Record(case.id, case.text) for case in cases]
    store = Store(Database(tmp_path / "review.db", create=True))
    store.add("synopsis", zip(records, local.label_many(records, order_count=1, embed=True), strict=True))
    for record, case in zip(records, cases, strict=True):
        stored = store.case(store.find("synopsis", record))
        store.decide(stored.number, stored.revision, "first", Answer(labels=tuple(case.labels)))
    exported = tmp_path / "reviewed.jsonl"
    exported.write_text("".join(export(store, "synopsis", "training")))

    run(marrow_commands.fine_tune, exported, "--base", base, "--output", tmp_path / "output")

    assert read_cases([exported]) == cases
    assert AspirateModel(Bundle(tmp_path / "output")).settings.labels == ["eosinophilia", "granuloma", "normal"]


def test_cross_validation_gives_a_mean_and_a_spread(base, cases):
    result = run(marrow_commands.cross_validate, cases, "--base", base, "--repeats", 2)
    assert result["micro_f1"] == result["f1_by_label"]["granuloma"] == {"mean": 1, "sd": 0}
