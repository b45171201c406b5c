"""Where each torch parameter lies in a fused, quantised graph, so that a bundle needs no second copy of its weights.

Fusion renames, transposes and joins parameters in ways that depend on the architecture. So they are found by
value at export, and their places are recorded in the graph.
"""

import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from pathcoder.errors import BundleError
from pathcoder.graph import Array

# Well above int8's rounding, and well below the distance between two parameters.
_SAME_WEIGHTS = 0.1


class Place(NamedTuple):
    initializer: str
    transposed: bool
    # Fused attention joins query, key and value along the last axis.
    third: int | None
    shape: list[int]


def find_weights(module: nn.Module, graph: onnx.ModelProto) -> str:
    """The place of each of the module's parameters, as JSON."""
    arrays = _dequantized(graph)
    places = {}
    for name, parameter in module.named_parameters():
        wanted = parameter.detach().numpy()
        errors = [(float(np.linalg.norm(_take(arrays, each) - wanted)), each) for each in _fitting(arrays, wanted)]
        close = [pair for pair in errors if pair[0] <= _SAME_WEIGHTS * np.linalg.norm(wanted)]
        if not close:
            raise BundleError(f"the parameter {name} did not reach the graph unchanged, so it could not be read back")
        places[name] = min(close, key=lambda pair: pair[0])[1]
    return json.dumps(places)


def read_weights(graph: onnx.ModelProto, places: str) -> dict[str, Tensor]:
    arrays = _dequantized(graph)
    return {name: torch.tensor(_take(arrays, Place(*place))) for name, place in json.loads(places).items()}


def _fitting(arrays: dict[str, Array], wanted: Array) -> Iterator[Place]:
    for name, array in arrays.items():
        whole = [None] if array.size == wanted.size else []
        thirds = [0, 1, 2] if array.size == 3 * wanted.size and array.shape[-1] % 3 == 0 else []
        for third in (*whole, *thirds):
            for transposed in (False, True) if array.ndim == 2 else (False,):
                yield Place(name, transposed, third, list(wanted.shape))


def _take(arrays: dict[str, Array], place: Place) -> Array:
    array = arrays[place.initializer]
    if place.third is not None:
        array = np.split(array, 3, axis=-1)[place.third]
    return (array.T if place.transposed else array).reshape(place.shape)


def _dequantized(graph: onnx.ModelProto) -> dict[str, Array]:
    stored = {each.name: numpy_helper.to_array(each) for each in graph.graph.initializer}
    arrays = {name: array.astype(np.float32) for name, array in stored.items() if array.ndim}
    for name in arrays:
        if name.endswith("_quantized"):
            stem = name.removesuffix("_quantized")
            arrays[name] = (arrays[name] - stored.get(f"{stem}_zero_point", 0)) * stored[f"{stem}_scale"]
    return arrays
