"""The report models as a part of a bundle, and the way back to a checkpoint."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import torch

from pathcoder.bundle import Bundle, Precision
from pathcoder.reports.calibration import Calibration
from pathcoder.reports.coder import description_text
from pathcoder.reports.passages import MAX_WINDOW_TOKENS, question_bags
from pathcoder.reports.questions import CORE_QUESTIONS
from pathcoder_export.graphs import Inputs, export_encoder, export_graph, restore
from pathcoder_training.encoder import TOKENIZER
from pathcoder_training.reports.card import CARD, model_card
from pathcoder_training.reports.network import CONFIG, Checkpoint
from pathcoder_training.reports.written import cases
from pathcoder_training.terminology.labels import FILES

PART = "reports"
_SAMPLE_COUNT = 24
_TUMOR_VIEW = {
    "hidden": {1: "tokens"},
    "anchors": {1: "tumors", 2: "tokens"},
    "rivals": {1: "tumors", 2: "tokens"},
    "questions": {0: "questions"},
}
_AXES = {
    "picker": {"ids": {1: "tokens"}, "question_bags": {0: "questions", 1: "words"}},
    "tagger": {"hidden": {1: "tokens"}},
    "answerer": _TUMOR_VIEW | {"mask": {1: "tokens"}},
    "reader": _TUMOR_VIEW,
    "classifier": {"views": {0: "views"}},
}
_OUTPUTS = {
    "picker": ["scores"],
    "tagger": ["mentions", "main", "links", "verdict", "procedures"],
    "reader": ["rows", "topics"],
    "answerer": ["answers", "sides", "contexts", "taught"],
    "classifier": ["sites", "histologies"],
}


def export_reports(
    checkpoint: Checkpoint, bundle_folder: Path, precision: Precision, calibration: Calibration | None = None
) -> dict[str, float]:
    """Write the part, uncalibrated unless `calibration` is given. Returns each graph's difference from torch."""
    folder, network = bundle_folder / PART, checkpoint.network.cpu().eval()
    reports, descriptions = _sample_ids(checkpoint)
    differences = {
        name: export_encoder(encoder, sequences, folder / f"{name}.onnx", precision)
        for name, encoder, sequences in (("encoder", network.encoder, reports), ("coder", network.coder, descriptions))
    }
    samples = [_head_inputs(checkpoint, *pair) for pair in zip(reports, descriptions, strict=True)]
    for name, axes in _AXES.items():
        if module := getattr(network, name):
            inputs = [sample[name] for sample in samples]
            # Only the encoders run on a GPU. On the CPUs that feed it, these take twice as long in fp16.
            differences[name] = export_graph(module, inputs, axes, _OUTPUTS[name], folder / f"{name}.onnx", "int8")
    checkpoint.save_without_weights(folder)
    (folder / "calibration.json").write_text(json.dumps(asdict(calibration or Calibration()), indent=1))
    (folder / CARD).write_text(model_card(checkpoint, differences), encoding="utf-8")
    return differences


def restore_reports(bundle: Bundle) -> Checkpoint:
    with tempfile.TemporaryDirectory() as scratch:
        for name in (CONFIG, TOKENIZER, *FILES):
            Path(scratch, name).write_bytes(bundle.read(f"{PART}/{name}"))
        checkpoint = Checkpoint.without_weights(Path(scratch))
    for name, module in checkpoint.network.named_children():
        restore(module, bundle, f"{PART}/{name}")
    return checkpoint


def _sample_ids(checkpoint: Checkpoint) -> tuple[list[list[int]], list[list[int]]]:
    with_tumors = [case for case in cases() if case.tumors and case.tumors[0].answers["site"]]
    samples = with_tumors[:: len(with_tumors) // _SAMPLE_COUNT]
    descriptions = [
        description_text(*(case.text[slice(*case.tumors[0].answers[key][0])] for key in ("site", "histology")))
        for case in samples
    ]
    encode = checkpoint.tokenizer.encode
    return [encode(case.text).ids[:MAX_WINDOW_TOKENS] for case in samples], [encode(each).ids for each in descriptions]


@torch.no_grad()
def _head_inputs(checkpoint: Checkpoint, report: list[int], description: list[int]) -> dict[str, Inputs]:
    """What each of the small graphs is given for one report."""
    network = checkpoint.network
    questions = [torch.tensor(checkpoint.tokenizer.encode(each).ids) for each in CORE_QUESTIONS.values()]
    ids = torch.tensor([report])
    hidden = network.encoder(ids, None)
    mention_logits, main_logits, *_ = network.tagger(hidden)
    anchors = torch.stack([main_logits, mention_logits], dim=1).softmax(dim=-1)
    view = {
        "hidden": hidden,
        "anchors": anchors,
        "rivals": anchors.flip(1),
        "questions": torch.cat([network.encoder(each[None], None).mean(dim=1) for each in questions]),
    }
    answerer = view | {"mask": torch.ones(ids.shape)}
    contexts = network.answerer(**answerer)[2][0]
    phrases = network.coder(torch.tensor([description]), None).mean(dim=1).expand_as(contexts)
    return {
        "picker": {"ids": ids, "question_bags": torch.from_numpy(question_bags([each.numpy() for each in questions]))},
        "tagger": {"hidden": hidden},
        "answerer": answerer,
        "reader": view,
        "classifier": {"views": torch.cat([phrases, contexts], dim=1)},
    }
