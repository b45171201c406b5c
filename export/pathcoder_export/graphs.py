"""A torch module to a fused, checked ONNX graph, and back to its weights."""

import copy
import logging
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model
from optimum.exporters.onnx import OnnxConfig
from optimum.exporters.onnx.convert import export_pytorch
from optimum.utils import NormalizedConfig
from torch import Tensor, nn
from transformers import PretrainedConfig

from pathcoder.bundle import Bundle, Precision
from pathcoder.errors import BundleError
from pathcoder.graph import Graph
from pathcoder_export.int8 import quantized
from pathcoder_export.kernels import unfuse
from pathcoder_export.weights import find_weights, read_weights
from pathcoder_training.encoder import Encoder, set_weights

# The most that a graph's output may differ from torch's: the norm of the difference over the norm of the output.
TOLERANCE: dict[Precision, float] = {"int8": 0.15, "fp16": 0.02}
_OPSET = 18

Inputs = Mapping[str, Tensor]


def export_encoder(encoder: Encoder, sequences: Sequence[Sequence[int]], path: Path, precision: Precision) -> float:
    """Write an encoder's graph, checked on `sequences` of token ids. Returns its difference from torch."""
    ids = [torch.tensor([sequence]) for sequence in sequences]
    samples = [{"input_ids": each, "attention_mask": torch.ones_like(each)} for each in ids]
    if encoder.line_start is not None:
        samples = [each | {"line_starts": (each["input_ids"] % 7 == 0).long()} for each in samples]
    # The fusion knows attention only as plain matrix products.
    weights = encoder.state_dict()
    encoder = Encoder.from_description(encoder.description() | {"attn_implementation": "eager"})
    encoder.load_state_dict(weights)
    axes = {0: "batch", 1: "tokens"}
    return export_graph(encoder, samples, dict.fromkeys(samples[0], axes), ["hidden"], path, precision)


def export_graph(
    module: nn.Module,
    samples: Sequence[Inputs],
    axes: Mapping[str, dict[int, str]],
    outputs: Sequence[str],
    path: Path,
    precision: Precision,
) -> float:
    """Write `path` (NAME.onnx), checked on `samples`. Returns its difference from torch.

    `axes` names each input's variable axes. Each parameter must reach the graph unchanged, so that it can be read back.
    """
    module = module.cpu().eval()
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)
        try:
            plain = Path(scratch, "plain.onnx")
            traced: Any = copy.deepcopy(module)
            traced.config = PretrainedConfig()
            export_pytorch(traced, _Signature(samples[0], axes, outputs), _OPSET, plain)
            graph = _converted(module, plain, precision)
        finally:
            logging.disable(logging.NOTSET)
    onnx.helper.set_model_props(graph, {"weights": find_weights(module, graph)})
    serialized = graph.SerializeToString()
    difference = _difference(module, Graph(serialized), samples)
    if not difference <= TOLERANCE[precision]:
        raise BundleError(
            f"{path.name} differs from torch by {difference:.3f}; at most {TOLERANCE[precision]} is allowed"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(serialized)
    return difference


def restore(module: nn.Module, bundle: Bundle, name: str) -> None:
    """Give `module` the weights of the graph that was exported from a module of its shape."""
    graph = onnx.load_from_string(bundle.read(f"{name}.onnx"))
    places = next(each.value for each in graph.metadata_props if each.key == "weights")
    set_weights(module, read_weights(graph, places))


class _Signature(OnnxConfig):  # type: ignore[misc]
    """Tells optimum the inputs and outputs of a module that is not one of its own."""

    NORMALIZED_CONFIG_CLASS = NormalizedConfig

    def __init__(self, sample: Inputs, axes: Mapping[str, dict[int, str]], outputs: Sequence[str]) -> None:
        super().__init__(PretrainedConfig())
        self._sample, self._axes, self._outputs = sample, axes, outputs

    @property
    def inputs(self) -> dict[str, dict[int, str]]:
        return {name: self._axes.get(name, {}) for name in self._sample}

    @property
    def outputs(self) -> dict[str, dict[int, str]]:
        return {name: {} for name in self._outputs}

    def generate_dummy_inputs(self, framework: str = "pt", **shapes: int) -> Inputs:
        return dict(self._sample)


def _converted(module: nn.Module, plain: Path, precision: Precision) -> onnx.ModelProto:
    options = FusionOptions("bert")
    # A fused embedding layer cannot be quantised for every architecture, and saves little.
    options.enable_embed_layer_norm = False
    options.use_raw_attention_mask(True)
    config = module.transformer.config if isinstance(module, Encoder) else None
    heads, width = (config.num_attention_heads, config.hidden_size) if config else (0, 0)
    options.enable_attention = options.enable_skip_layer_norm = config is not None
    fused = optimize_model(str(plain), "bert", heads, width, options, opt_level=0)
    if precision == "fp16":
        fused.convert_float_to_float16(keep_io_types=True)
    else:
        unfuse(fused)
    fused.save_model_to_file(str(plain))
    return quantized(plain) if precision == "int8" else onnx.load(plain)


@torch.no_grad()
def _difference(module: nn.Module, graph: Graph, samples: Sequence[Inputs]) -> float:
    """The worst output's relative difference, over all the samples."""
    expected = [[each.numpy() for each in _as_tuple(module(**sample))] for sample in samples]
    actual = [graph(**{name: sample[name].numpy() for name in graph.input_names}) for sample in samples]
    differences = []
    for wanted, given in zip(zip(*expected, strict=True), zip(*actual, strict=True), strict=True):
        flat_wanted, flat_given = (np.concatenate([each.ravel() for each in side]) for side in (wanted, given))
        differences.append(np.linalg.norm(flat_wanted - flat_given) / np.linalg.norm(flat_wanted))
    return float(np.max(differences))


def _as_tuple(outputs: Tensor | tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return outputs if isinstance(outputs, tuple) else (outputs,)
