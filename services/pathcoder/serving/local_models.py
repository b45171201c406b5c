"""A bundle's models in this process, and their twins in its helpers."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pathcoder.bundle import Bundle
from pathcoder.errors import BundleError
from pathcoder.serving.helper import ask_parent
from pathcoder.serving.machine import usable_cores
from pathcoder.serving.models import MODELS, LoadedModel, ModelKind, ModelRequest, ModelResponse, Models
from pathcoder.serving.tasks import TASKS

if TYPE_CHECKING:
    from pathcoder.graph import Array, Device, Encoder, LoadEncoder, TokenSequence

# While one worker waits for the GPU, the others of its core make the next batches.
_GPU_WORKERS_PER_CORE = 3


class LocalModels(Models):
    """Loads each model when it is first needed. Pickled, it stands for the same models in a helper.

    `shared` loads encoders that this process runs for its helpers too, as a GPU's are. Otherwise each has its own.
    """

    def __init__(self, bundle: Bundle, shared: "LoadEncoder | None" = None) -> None:
        self._bundle, self._shared, self._folder = bundle, shared, bundle.folder.absolute()
        self._loading = threading.Lock()
        self._models: dict[ModelKind[Any, Any], LoadedModel[Any, Any]] = {}
        self._encoders: dict[str, Encoder] = {}

    @classmethod
    def on(cls, device: "Device", bundle: Bundle, observe_batch: Callable[[int], None] | None = None) -> "LocalModels":
        if device == "cpu":
            return cls(bundle)
        from pathcoder.serving.batching import load_batched

        return cls(bundle, lambda bundle, name: load_batched(bundle, name, device, observe_batch))

    @property
    def shares_encoders(self) -> bool:
        return self._shared is not None

    def default_workers(self) -> int:
        return usable_cores() * (_GPU_WORKERS_PER_CORE if self._shared else 1)

    def load(self, kind: ModelKind[ModelRequest, ModelResponse]) -> LoadedModel[ModelRequest, ModelResponse]:
        with self._loading:
            if kind not in self._models:
                if not self._bundle.has(kind.part):
                    raise BundleError(f"the bundle {self._bundle.folder} has no {kind.part} models")
                self._models[kind] = kind.build(self._bundle, self._load_encoder)
            return self._models[kind]

    def run(self, kind: ModelKind[ModelRequest, ModelResponse], request: ModelRequest) -> ModelResponse:
        return self.load(kind).compute(request)

    def run_named(self, kind: str, request: Any) -> Any:
        """As `run`, in a form that can be pickled."""
        return self.run(MODELS[kind], request)

    def answer(self, task_name: str, requests: Sequence[Any]) -> list[Any]:
        """A task's whole flow."""
        task = next(each for each in TASKS if each.unary == task_name)
        return task.flow(self)(requests)

    def encode(self, name: str, sequences: "Sequence[TokenSequence]") -> "list[Array]":
        return self._encoders[name].encode(sequences)

    def __reduce__(self) -> tuple[Any, ...]:
        return _twin, (self._folder, self._bundle.version, self.shares_encoders)

    def _load_encoder(self, bundle: Bundle, name: str) -> "Encoder":
        from pathcoder.graph import Graph

        self._encoders[name] = (self._shared or Graph.load)(bundle, name)
        return self._encoders[name]


@dataclass
class _ParentsEncoder:
    name: str
    provider: str = ""

    def encode(self, sequences: "Sequence[TokenSequence]") -> "list[Array]":
        encoded: list[Array] = ask_parent(self.name, sequences)
        return encoded


@cache
def _twin(folder: Path, version: str, shares_encoders: bool) -> LocalModels:
    bundle = Bundle(folder)
    if bundle.version != version:
        raise BundleError(f"{folder} has changed since it was opened")
    return LocalModels(bundle, (lambda _, name: _ParentsEncoder(name)) if shares_encoders else None)
