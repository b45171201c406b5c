"""Train, export and serve a tiny model, through the commands; and the way back from the shipped bundle."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from tokenizers import Tokenizer
from transformers import BertConfig, BertModel, DistilBertConfig, DistilBertModel

import pathcoder
from pathcoder.bundle import DEFAULT_FOLDER, Bundle, seal
from pathcoder.cli import main
from pathcoder.errors import BundleError
from pathcoder.reports.decoding import IMPOSSIBLE
from pathcoder.reports.extractor import ExtractorModel
from pathcoder.v1.extractor_pb2 import ExtractRequest, Inquiry
from pathcoder_export import graphs
from pathcoder_export.reports import restore_reports
from pathcoder_training.encoder import Encoder
from pathcoder_training.pretraining import save_pretrained
from pathcoder_training.reports.draws import Draws
from pathcoder_training.reports.generator import Generator
from pathcoder_training.reports.network import Checkpoint
from pathcoder_training.terminology.labels import Labels
from scripts.processes import Service

LUNG = "Lung, right lower lobe, lobectomy: invasive squamous cell carcinoma, 3 cm."
CONFIG = """
layers = 1
coder_layers = 1
vocabulary_size = 1500
generated_texts = 200
pretraining = { steps = 3, batch_size = 2 }
picker = { steps = 5, batch_size = 4 }
reading = { steps = 12, batch_size = 4 }
narrowed_width = 48
narrowed_heads = 1
recovery = { steps = 4, batch_size = 4, matrix_rate = 1e-3 }
finishing = { steps = 2, batch_size = 4 }
"""


def run(*arguments):
    result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def write_terminology(folder, labels):
    sites, histologies = (
        [(each["code"], each["name"]) for each in axis] for axis in (labels.sites, labels.histologies)
    )
    impossible = zip(*(labels.ratings == IMPOSSIBLE).nonzero(), strict=True)
    tables = {
        "topography_seer": ("code term", sites),
        "topography_iarc": ("code term", [("C34.3", "Basal lobe of lung")]),
        "topography_ncit": ("code term preferred", [(*each, "true") for each in sites]),
        "morphology_iarc": ("code term level site_hint", [(*each, "Preferred", "") for each in histologies]),
        "morphology_seer": (
            "code term site_hint notes",
            [("8550/3", "Old name", "C61.9", "FOR 2018+ USE CODE 8140/3")],
        ),
        "morphology_ncit": ("code term preferred", [(*each, "true") for each in histologies]),
        "morphology_groups": ("first last", [("8050", "8089")]),
        "paired_sites": ("code", [(each,) for each in labels.paired]),
        "site_histology_valid": ("site histology", [("C34.3", "8070/3")]),
        "site_histology_impossible": ("site histology", [(sites[s][0], histologies[h][0]) for s, h in impossible]),
        "site_histology_frequency": ("site histology percent", [("C34.3", "8070/3", "0.7")]),
    }
    folder.mkdir()
    for name, (header, rows) in tables.items():
        (folder / f"{name}.tsv").write_text("".join("\t".join(row) + "\n" for row in (header.split(), *rows)))


def write_reports(path, generator, count):
    rng = random.Random(path.name)
    examples = [generator.report(rng, "biopsy") for _ in range(count)]
    rows = [
        {
            "id": f"r{number}",
            "text": each.text,
            "site": each.tumors[0].sites[0],
            "histology": each.tumors[0].histologies[0],
        }
        for number, each in enumerate(examples)
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """A data folder, the tiny checkpoint trained on it, and its bundle."""
    folder = tmp_path_factory.mktemp("work")
    labels = Labels.load(DEFAULT_FOLDER / "reports")
    write_terminology(folder / "terminology", labels)
    (folder / "reports").mkdir()
    for split in ("train", "dev"):
        write_reports(folder / f"reports/{split}.jsonl", Generator(Draws(labels, None)), 60)
    tokenizer = Tokenizer.from_file(str(DEFAULT_FOLDER / "reports/tokenizer.json"))
    torch.manual_seed(0)
    shape = BertConfig(tokenizer.get_vocab_size(), 32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64)
    save_pretrained(Encoder(BertModel(shape)), tokenizer, folder / "tiny")
    (folder / "config.toml").write_text(CONFIG)
    settings = ("--base", folder / "tiny", "--config", folder / "config.toml")
    result = run("train", "reports", "--data", folder, "--output", folder / "run", *settings)
    assert "histology labels located" in result.stderr
    run("export", folder / "run", "--output", folder / "bundle")
    return folder


def test_a_new_model_is_served_and_passes_nothing_before_it_is_calibrated(work):
    with pathcoder.load(work / "bundle") as client:
        local = client.code(LUNG)
    models = ("--models", work / "bundle")
    with Service("extractor", *models) as extractor, Service("coder", *models) as coder:
        backends = (f"--extractor={extractor.ready().address}", f"--coder={coder.ready().address}", "--aspirate=none")
        with Service("gateway", *backends) as gateway, pathcoder.connect(gateway.ready().address) as client:
            assert client.code(LUNG) == local
    assert local.needs_review
    assert local.model_version == Bundle(work / "bundle").version


def test_a_bundle_gives_its_checkpoint_back(work):
    trained, restored = Checkpoint.load(work / "run"), restore_reports(Bundle(work / "bundle"))
    assert restored.history == trained.history
    assert restored.network.encoder.shape.neurons == 48
    for (name, one), other in zip(trained.network.named_parameters(), restored.network.parameters(), strict=True):
        assert (one - other).norm() <= 0.02 * one.norm(), name


def test_evaluate_and_calibrate(work):
    dev = work / "reports/dev.jsonl"
    figures = json.loads(run("evaluate", "reports", dev).stdout)
    assert 0.7 < figures["site"]["top_1_to_5"][0] <= figures["site"]["top_1_to_5"][4]
    assert figures["spans"]["histology"]["f1"] > 0.5
    assert figures["by_threshold"]["0.5"]["coverage"] > figures["by_threshold"]["0.97"]["coverage"]
    calibration = json.loads(run("train", "calibrate", dev, "--accuracy", 0.9, "--output", work / "calibrated").stdout)
    assert calibration["review_threshold"] < 1
    passed = json.loads(run("evaluate", "reports", dev, "--models", work / "calibrated").stdout)["without_review"]
    assert passed["accuracy"] >= 0.9


def test_training_goes_on_from_a_bundle_on_page_labels_and_they_are_scored(work, tmp_path):
    labels = {"site": ["C34.3"], "histology": ["8070/3"], "laterality": "right", "findings": {"size_mm": 30}}
    labels["evidence"] = {"site": [[0, 22]], "histology": [[44, 67]], "size_mm": [[69, 73]]}
    row = {"id": "r", "text": LUNG, "case_finding": "reportable", "procedure": "resection", "tumors": [labels]}
    for split in ("train", "dev"):
        (tmp_path / f"{split}_by_page.jsonl").write_text(json.dumps(row))
    (tmp_path / "config.toml").write_text(f"pages = '{tmp_path}'\n{CONFIG}")
    options = ("--start", work / "bundle", "--config", tmp_path / "config.toml", "--output", tmp_path / "run")
    run("train", "reports", "--data", work, *options)
    assert [each["reports"] for each in Checkpoint.load(tmp_path / "run").history] == [60, 60, 60, 1]
    figures = json.loads(run("evaluate", "reports", tmp_path / "dev_by_page.jsonl").stdout)
    assert (figures["whole_answer"], figures["procedure"]) == (1, {"resection": {"resection": 1}})
    assert figures["findings"]["size_mm"] == {"stated": 1, "found": 1, "right": 1}


def test_the_card_states_the_scores_of_the_last_calibration_on_page_labels(tmp_path):
    row = {"text": LUNG, "case_finding": "reportable", "tumors": [{"site": ["C34.3"], "histology": ["8070/3"]}]}
    wrong = row | {"tumors": [{"site": ["C34.1"], "histology": ["8070/3"]}]}
    rows = [each | {"id": str(number)} for number, each in enumerate([row] * 45 + [wrong] * 5)]
    (tmp_path / "by_page.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run("train", "calibrate", tmp_path / "by_page.jsonl", "--output", tmp_path / "bundle")
    card = (tmp_path / "bundle/reports/MODEL_CARD.md").read_text()
    assert card.count("## Scores") == 1
    assert "on 50 reports with page labels. On those, the whole answer is right for 0.9," in card


def test_tuning_writes_a_bundle_and_compares_it(work):
    options = ("--models", work / "bundle", "--output", work / "tuned", "--minutes", 0.02)
    figures = json.loads(run("train", "tune", work / "reports/dev.jsonl", *options).stdout)
    assert (figures["trained_on"], figures["held_aside"]) == (48, 12)
    assert Bundle(work / "tuned").version != Bundle(work / "bundle").version


def test_questions_are_taught_in_stages_and_scored_after_each(work):
    files = [work / "first.json", work / "second.json"]
    for path, question in zip(files, ("How big is it?", "Which operation?"), strict=True):
        asked = {"question": question, "answers": [{"text": "3 cm", "answer_start": 69}]}
        path.write_text(json.dumps({"data": [{"paragraphs": [{"context": LUNG, "qas": [asked]}] * 4}]}))
    options = ("--dev", files[0], "--models", work / "bundle", "--output", work / "taught", "--minutes", 0.02)
    scores = json.loads(run("train", "questions", *files, *options).stdout)
    assert [each["stage"] for each in scores] == ["start", *map(str, files)]
    assert len(restore_reports(Bundle(work / "taught")).history) == 5


def test_the_shipped_bundle_becomes_an_fp16_bundle_with_the_same_answers(tmp_path):
    run("export", DEFAULT_FOLDER, "--precision", "fp16", "--output", tmp_path / "fp16")
    with pathcoder.load() as shipped, pathcoder.load(tmp_path / "fp16") as converted:
        one, other = shipped.code(LUNG), converted.code(LUNG)
    assert one.tumors[0].histology.candidates[0].code == other.tumors[0].histology.candidates[0].code
    assert one.confidence == pytest.approx(other.confidence, abs=0.05)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_bundle_of_an_earlier_format_is_served_restored_and_exported(tmp_path, version):
    """The bundles in formats/ are tiny ones that each format's own release wrote. Format 3's has fewer heads."""
    shutil.unpack_archive(Path(__file__).parent / f"formats/{version}.tar.xz", tmp_path / "earlier")
    wanted = json.loads((tmp_path / "earlier/answer.json").read_text())
    run("export", tmp_path / "earlier", "--output", tmp_path / "present")
    for name in ("earlier", "present"):
        (extraction,) = (
            ExtractorModel(Bundle(tmp_path / name)).extract(ExtractRequest(inquiries=[Inquiry(text=LUNG)])).extractions
        )
        assert extraction.verdict.tumor == pytest.approx(wanted["tumor"], abs=0.01)
        assert np.frombuffer(extraction.tumors[0].context, "<f4") == pytest.approx(wanted["context"], abs=0.1)
        with pathcoder.load(tmp_path / name) as client:
            response = client.code(LUNG)
        assert (response.HasField("error"), response.procedure) == (False, "resection")


def test_an_export_beyond_the_tolerance_fails_and_leaves_the_old_bundle(work, monkeypatch):
    version = Bundle(work / "bundle").version
    monkeypatch.setitem(graphs.TOLERANCE, "int8", 1e-6)
    result = CliRunner().invoke(main, ["export", str(work / "run"), "--output", str(work / "bundle")])
    assert result.exit_code == 1
    assert "differs from torch" in result.stderr
    assert Bundle(work / "bundle").version == version


def test_another_architecture_is_exported_and_restored(tmp_path):
    encoder = Encoder(DistilBertModel(DistilBertConfig(vocab_size=50, dim=32, n_layers=1, n_heads=2, hidden_dim=64)))
    graphs.export_encoder(encoder, [[1, 5, 9, 2], [1, 7, 2]], tmp_path / "part/encoder.onnx", "int8")
    restored = Encoder.from_description(encoder.description())
    graphs.restore(restored, seal(tmp_path, "int8"), "part/encoder")
    assert torch.allclose(restored.word_vectors, encoder.word_vectors, atol=1e-3)
    with pytest.raises(BundleError, match="has no part/other"):
        graphs.restore(restored, Bundle(tmp_path), "part/other")
