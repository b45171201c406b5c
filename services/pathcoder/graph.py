"""Runs a bundle's ONNX graphs."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, NamedTuple, Protocol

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


class TokenSequence(NamedTuple):
    ids: Sequence[int] | Array
    # 1 for each token that begins a line.
    line_starts: Array | None = None


class Encoder(Protocol):
    """A graph from tokens to their vectors, or what runs it in batches or in another process."""

    # Where ONNX Runtime runs it.
    provider: str

    def encode(self, sequences: Sequence[TokenSequence]) -> list[Array]:
        """For each sequence, the vector of each token."""


# Gives a bundle's encoder by its name, such as "reports/coder". All other graphs are small, and run on the CPU.
LoadEncoder = Callable[[Bundle, str], Encoder]


class Graph:
    """One graph. A call takes one thread and releases the GIL, so callers run one call per core."""

    def __init__(self, serialized: bytes, device: Device = "cpu") -> None:
        self.provider, self._device = _PROVIDERS[device], device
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

    def encode(self, sequences: Sequence[TokenSequence]) -> list[Array]:
        """One sequence a run, since int8 takes its scale from all that a run holds. A CPU loses nothing by that."""
        return [self(**self._padded([each], len(each.ids)))[0][0] for each in sequences]

    def encode_padded(
        self, sequences: Sequence[TokenSequence], length: int, turn: AbstractContextManager[Any]
    ) -> Array:
        """All in one run. Only the run is within `turn`, so that copies to and from the device overlap another's."""
        binding, inputs = self._session.io_binding(), self._padded(sequences, length)
        for name, rows in inputs.items():
            binding.bind_cpu_input(name, rows)
        binding.bind_output("hidden", self._device)
        with turn:
            binding.synchronize_inputs()
            self._session.run_with_iobinding(binding)
        return np.asarray(binding.copy_outputs_to_cpu()[0])

    def _padded(self, sequences: Sequence[TokenSequence], length: int) -> dict[str, Array]:
        ids, mask, lines = np.zeros((3, len(sequences), length), dtype=np.int64)
        for row, (own_ids, own_lines) in enumerate(sequences):
            own = row, slice(len(own_ids))
            ids[own], mask[own], lines[own] = own_ids, 1, 0 if own_lines is None else own_lines
        inputs = {"input_ids": ids, "attention_mask": mask, "line_starts": lines}
        return {name: inputs[name] for name in self.input_names}


def encode(encoder: Encoder, ids: Sequence[int] | Array) -> Array:
    return encoder.encode([TokenSequence(ids)])[0]


def sigmoid(logits: Array | float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(logits, dtype=np.float64) / 2))


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
