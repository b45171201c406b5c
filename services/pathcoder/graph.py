"""Runs a bundle's ONNX graphs."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol

import numpy as np
import onnxruntime
from numpy._core._multiarray_umath import __cpu_features__
from numpy.typing import NDArray

from pathcoder.bundle import Bundle
from pathcoder.errors import BundleError

Device = Literal["cpu", "cuda"]
Array = NDArray[Any]

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
# On the CPU the fused kernel takes five times as long as its two parts.
_SLOW_FUSIONS = {"cpu": ["SkipLayerNormFusion"], "cuda": []}
# ONNX Runtime keeps the memory of its largest run, unless it is told to give it back.
_LONG_TOKENS = 8000

# Importing pathcoder turned telemetry off. This is for a program that had started ONNX Runtime before that.
onnxruntime.disable_telemetry_events()


class Graph:
    """One graph. A call takes one thread and releases the GIL, so callers run one call per core."""

    def __init__(self, serialized: bytes, device: Device = "cpu") -> None:
        self.provider = _PROVIDERS[device]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # Signed int8 weights saturate on x86 CPUs without VNNI. Repacking them is exact, but half as fast.
        if not __cpu_features__.get("AVX512VNNI"):
            options.add_session_config_entry("session.x64quantprecision", "1")
        if self.provider not in onnxruntime.get_available_providers():
            raise BundleError(f"this onnxruntime has no {self.provider}; install onnxruntime-gpu in its place")
        self._session = onnxruntime.InferenceSession(
            serialized, options, providers=[self.provider], disabled_optimizers=_SLOW_FUSIONS[device]
        )
        self._session.disable_fallback()
        if self._session.get_providers()[0] != self.provider:
            raise BundleError(f"{self.provider} did not start; check the GPU, its driver, CUDA and cuDNN")
        self._give_back = onnxruntime.RunOptions()
        self._give_back.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        self.input_names: list[str] = [each.name for each in self._session.get_inputs()]

    @classmethod
    def load(cls, bundle: Bundle, name: str, device: Device = "cpu") -> "Graph":
        if device == "cuda" and bundle.precision != "fp16":
            raise BundleError(
                f"{bundle.folder} is for CPUs; make a GPU bundle with `pathcoder export --precision fp16`"
            )
        return cls(bundle.read(f"{name}.onnx"), device)

    def __call__(self, **inputs: Array) -> list[Array]:
        is_long = any(each.ndim > 1 and each.shape[1] > _LONG_TOKENS for each in inputs.values())
        outputs: list[Array] = self._session.run(None, inputs, self._give_back if is_long else None)
        return outputs


class Encoder(Protocol):
    """A graph from tokens to their vectors, or what runs it in batches."""

    input_names: list[str]

    def __call__(self, **inputs: Array) -> list[Array]: ...


# How a model's encoder is run.
Batching = Callable[[Graph], Encoder]


def unbatched(graph: Graph) -> Encoder:
    return graph


def encode(encoder: Encoder, ids: Sequence[int] | Array, line_starts: Array | None = None) -> Array:
    """The vector of each token. One sequence a run, since int8 takes its scale from all that a run holds."""
    input_ids = np.asarray(ids, dtype=np.int64)[None]
    lines = np.zeros_like(input_ids) if line_starts is None else line_starts[None]
    inputs = {"input_ids": input_ids, "attention_mask": np.ones_like(input_ids), "line_starts": lines}
    hidden: Array = encoder(**{name: inputs[name] for name in encoder.input_names})[0][0]
    return hidden


def sigmoid(logits: Array | float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(logits, dtype=np.float64) / 2))


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
