"""ONNX Runtime fuses a transformer's layers into kernels that suit a GPU. This swaps them for a CPU's quickest."""

import numpy as np
from onnx import NodeProto, helper, numpy_helper
from onnxruntime.transformers.onnx_model import OnnxModel

# The first that has attention as an operator of its own.
_ATTENTION_OPSET = 23


def unfuse(model: OnnxModel) -> None:
    swaps = {"Attention": _attention, "SkipLayerNormalization": _layer_norm, "BiasGelu": _gelu}
    if model.get_nodes_by_op_type("Attention"):
        next(each for each in model.model.opset_import if not each.domain).version = _ATTENTION_OPSET
    for node in [each for each in model.nodes() if each.op_type in swaps]:
        model.add_nodes(swaps[node.op_type](node, model))
        model.remove_node(node)
    model.prune_graph(allow_remove_graph_inputs=True)


def _attention(node: NodeProto, model: OnnxModel) -> list[NodeProto]:
    """Without its mask, since an int8 encoder takes one sequence a run."""
    hidden, joined = node.input[0], node.input[1:3]
    thirds = (np.split(model.get_constant_value(each), 3, axis=-1) for each in joined)
    names, nodes = [f"{node.name}_{each}" for each in ("query", "key", "value")], []
    for name, weight, bias in zip(names, *thirds, strict=True):
        model.add_initializer(numpy_helper.from_array(weight, f"{name}_weight"))
        model.add_initializer(numpy_helper.from_array(bias, f"{name}_bias"))
        nodes += [
            helper.make_node("MatMul", [hidden, f"{name}_weight"], [f"{name}_product"], name),
            helper.make_node("Add", [f"{name}_product", f"{name}_bias"], [name]),
        ]
    heads = helper.get_node_attr_value(node, "num_heads")
    # Some architectures add a bias for the distance between two tokens.
    inputs = [*names, *node.input[5:6]]
    return [*nodes, helper.make_node("Attention", inputs, node.output[:1], q_num_heads=heads, kv_num_heads=heads)]


def _layer_norm(node: NodeProto, _: OnnxModel) -> list[NodeProto]:
    hidden, skip, weight, bias, *linear_bias = node.input
    epsilon = helper.get_node_attr_value(node, "epsilon")
    output = node.output[0]
    nodes = [helper.make_node("Add", [hidden, each], [f"{output}_biased"]) for each in linear_bias]
    return [
        *nodes,
        helper.make_node("Add", [f"{output}_biased" if nodes else hidden, skip], [f"{output}_sum"]),
        helper.make_node("LayerNormalization", [f"{output}_sum", weight, bias], [output], epsilon=epsilon),
    ]


def _gelu(node: NodeProto, _: OnnxModel) -> list[NodeProto]:
    """The int8 product before it can add the bias for nothing."""
    biased = f"{node.output[0]}_biased"
    return [
        helper.make_node("Add", node.input, [biased]),
        helper.make_node("Gelu", [biased], node.output, domain=node.domain),
    ]
