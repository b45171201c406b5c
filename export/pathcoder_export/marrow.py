"""The marrow model from a checkpoint into a bundle, and back."""

from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import torch
from tokenizers import Tokenizer

from pathcoder.bundle import Bundle, Precision
from pathcoder.marrow.model import PART
from pathcoder.marrow.synopsis import Synopsis
from pathcoder_export.graphs import export_encoder, export_graph, restore
from pathcoder_training.encoder import TOKENIZER
from pathcoder_training.marrow.card import model_card
from pathcoder_training.marrow.generator import generate
from pathcoder_training.marrow.network import CONFIG, Checkpoint

_SAMPLE_COUNT = 16


def export_marrow(model: Checkpoint, bundle_folder: Path, precision: Precision = "int8") -> dict[str, float]:
    """Write the bundle's `marrow` part, and return each graph's difference from torch. The caller seals the bundle."""
    folder = bundle_folder / PART
    network = model.network.cpu().eval()
    synopses = (Synopsis(case.text, model.settings.reads_counts) for case in generate(_SAMPLE_COUNT))
    sequences = [model.tokenizer.encode(each.render(each.fields)).ids[: model.settings.window] for each in synopses]
    with torch.no_grad():
        masks = [torch.ones(1, len(sequence), dtype=torch.int64) for sequence in sequences]
        samples = [
            {"hidden": network.encoder(torch.tensor([sequence]), mask), "attention_mask": mask}
            for sequence, mask in zip(sequences, masks, strict=True)
        ]
    axes = {name: {0: "batch", 1: "tokens"} for name in samples[0]}
    differences = {"encoder": export_encoder(network.encoder, sequences, folder / "encoder.onnx", precision)}
    # ONNX Runtime's optimiser prints that it cannot infer the head's shapes, which it does not need.
    with redirect_stdout(StringIO()):
        outputs = ["logits", "embedding"]
        differences["head"] = export_graph(network.head, samples, axes, outputs, folder / "head.onnx", precision)
        if network.pointer:
            with torch.no_grad():
                samples = [each | {"token_logits": network.head.token(each["hidden"])} for each in samples]
            axes["token_logits"] = axes["hidden"]
            path = folder / "pointer.onnx"
            differences["pointer"] = export_graph(network.pointer, samples, axes, ["promise"], path, precision)
    model.save_tables(folder)
    (folder / "MODEL_CARD.md").write_text(model_card(model), encoding="utf-8")
    return differences


def restore_marrow(bundle: Bundle) -> Checkpoint:
    """The bundle's marrow model, ready to be trained further or exported again."""
    tokenizer = Tokenizer.from_buffer(bundle.read(f"{PART}/{TOKENIZER}"))
    model = Checkpoint.from_config(bundle.read_json(f"{PART}/{CONFIG}"), tokenizer)
    restore(model.network.encoder, bundle, f"{PART}/encoder")
    restore(model.network.head, bundle, f"{PART}/head")
    if model.network.pointer:
        restore(model.network.pointer, bundle, f"{PART}/pointer")
    return model
