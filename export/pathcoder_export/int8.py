"""Turns a float graph into an int8 one."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic


def quantized(path: Path) -> onnx.ModelProto:
    """The graph at `path` with int8 weights. The file is overwritten."""
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantize_dynamic(path, path, ["MatMul"], per_channel=True, weight_type=QuantType.QInt8, extra_options=options)
    model = onnx.load(path)
    tables = {each.name: each for each in model.graph.initializer if len(each.dims) == 2}
    lookups = [node for node in model.graph.node if node.op_type == "Gather" and node.input[0] in tables]
    lookups = [node for node in lookups if tables[node.input[0]].data_type == onnx.TensorProto.FLOAT]
    for name in sorted({node.input[0] for node in lookups}):
        model.graph.initializer.extend(_quantized_rows(tables[name]))
        model.graph.initializer.remove(tables[name])
    nodes = [new for node in model.graph.node for new in (_int8_lookup(node) if node in lookups else [node])]
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    return model


def _quantized_rows(table: onnx.TensorProto) -> list[onnx.TensorProto]:
    """One scale per row. ONNX Runtime gives an embedding table a single scale, which costs a tenth of its norm."""
    rows = numpy_helper.to_array(table)
    scale = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-9) / np.float32(127)
    return [
        numpy_helper.from_array(np.round(rows / scale).astype(np.int8), f"{table.name}_quantized"),
        numpy_helper.from_array(scale, f"{table.name}_scale"),
    ]


def _int8_lookup(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    (table, ids), (output,) = node.input, node.output
    return [
        helper.make_node("Gather", [f"{table}_quantized", ids], [f"{output}_int8"]),
        helper.make_node("Gather", [f"{table}_scale", ids], [f"{output}_scales"]),
        helper.make_node("Cast", [f"{output}_int8"], [f"{output}_float"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Mul", [f"{output}_float", f"{output}_scales"], [output]),
    ]
