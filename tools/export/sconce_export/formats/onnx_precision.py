"""An FP32 ONNX file in FP16 or INT8.

Only the layers with weights change, and what lies between them. A network's decoding stays in FP32: it holds
coordinates and distances, which need more digits than features do.
"""

import logging
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

from ..errors import ExportError

CONVOLUTIONS = ("Conv", "ConvTranspose")
PRODUCTS = ("Gemm", "MatMul")
# What comes before these is coordinates or sizes, but for their first input.
TAKING_PLACES = ("RoiAlign", "Resize", "GridSample", "Reshape", "Expand", "Slice", "Gather")

# ONNX Runtime has integer kernels for these, so that a tensor can stay in INT8 from one convolution to the next.
BETWEEN_CONVOLUTIONS = {"Add", "Clip", "Concat", "LeakyRelu", "MaxPool", "Mul", "Relu", "Resize", "Sigmoid", "Split"}
# Others, such as a sum of squares, may overflow.
SAFE_IN_FP16 = {*CONVOLUTIONS, *PRODUCTS, *BETWEEN_CONVOLUTIONS} | {
    *("AveragePool", "BatchNormalization", "Div", "Erf", "Flatten", "Gather", "GlobalAveragePool", "HardSigmoid"),
    *("HardSwish", "LayerNormalization", "Pad", "PRelu", "Reshape", "Slice", "Softmax", "Squeeze", "Sub", "Tanh"),
    *("Transpose", "Unsqueeze"),
}


def _layers(graph: GraphProto) -> list[NodeProto]:
    """Those with weights. A convolution to one channel may be a blur or a weighted sum of box sides."""
    shapes = {weight.name: weight.dims for weight in graph.initializer}

    def has_weights(node: NodeProto) -> bool:
        shape = shapes.get(node.input[1], [])
        return len(shape) == 2 if node.op_type in PRODUCTS else len(shape) > 2 and shape[0] > 1

    if layers := [node for node in graph.node if node.op_type in (*CONVOLUTIONS, *PRODUCTS) and has_weights(node)]:
        return layers
    raise ExportError("the network has no convolution or linear layer, so it has nothing to reduce. Use fp32")


def _features(graph: GraphProto, layers: list[NodeProto]) -> set[str]:
    """The tensors that lead to those layers."""
    wanted = {layer.input[0] for layer in layers}
    for node in reversed(graph.node):
        if wanted.intersection(node.output) and node.op_type != "Shape":
            wanted.update(node.input[:1] if node.op_type in TAKING_PLACES else node.input)
    return wanted


def halved(path: Path) -> ModelProto:
    """Its inputs and outputs stay FP32."""
    onnx.shape_inference.infer_shapes_path(path, inferred := path.with_stem("inferred"))
    model = onnx.load(inferred)
    graph, layers = model.graph, _layers(model.graph)
    weights = {weight.name: weight for weight in graph.initializer if weight.data_type == TensorProto.FLOAT}
    described = (*graph.input, *graph.value_info, *graph.output)
    floats = {*weights, *(one.name for one in described if one.type.tensor_type.elem_type == TensorProto.FLOAT)}
    reduced = _features(graph, layers) | {layer.output[0] for layer in layers}
    nodes: list[NodeProto] = []
    halves: dict[str, str] = {}

    def half(name: str) -> str:
        if name not in halves:
            halves[name] = f"{name}.fp16"
            if name in weights:
                values = numpy_helper.to_array(weights[name]).clip(-65504, 65504).astype(np.float16)
                graph.initializer.append(numpy_helper.from_array(values, halves[name]))
            else:
                nodes.append(helper.make_node("Cast", [name], [halves[name]], to=TensorProto.FLOAT16))
        return halves[name]

    for node in graph.node:
        data = node.input[:1] if node.op_type in TAKING_PLACES else node.input[:]
        if node.op_type in SAFE_IN_FP16 and data[0] in floats and reduced.intersection(outputs := node.output[:]):
            node.input[: len(data)] = [half(name) if name in floats else name for name in data]
            halves |= {name: f"{name}.fp16" for name in outputs}
            node.output[:] = map(half, outputs)
            nodes += [node, *(helper.make_node("Cast", [half(name)], [name], to=TensorProto.FLOAT) for name in outputs)]
        else:
            nodes.append(node)
    return _with_only_needed(model, nodes)


def _reads(node: NodeProto) -> Iterator[str]:
    """A loop's or a branch's body may read any tensor around it."""
    yield from node.input
    for attribute in node.attribute:
        yield from (name for inner in attribute.g.node for name in _reads(inner))
        yield from (output.name for output in attribute.g.output)


def _with_only_needed(model: ModelProto, nodes: list[NodeProto]) -> ModelProto:
    graph, kept = model.graph, []
    needed = {output.name for output in graph.output}
    for node in reversed(nodes):
        if needed.intersection(node.output):
            kept.append(node)
            needed.update(_reads(node))
    weights = [weight for weight in graph.initializer if weight.name in needed]
    pruned = helper.make_graph(kept[::-1], graph.name, graph.input, graph.output, weights)
    return helper.make_model(pruned, opset_imports=model.opset_import, ir_version=model.ir_version)


def _quantised_nodes(graph: GraphProto, for_gpu: bool) -> list[NodeProto]:
    """The last layers stay FP32: with 256 levels, scores would tie and boxes would jump."""
    layers = _layers(graph)
    features = _features(graph, layers)
    nodes = [layer for layer in layers if layer.output[0] in features] or layers
    # TensorRT chooses the precision between the layers itself.
    if not for_gpu:
        integers = {node.output[0] for node in nodes if node.op_type in CONVOLUTIONS}
        for node in graph.node:
            data = node.input if node.op_type in ("Add", "Concat", "Mul") else node.input[:1]
            if node.op_type in BETWEEN_CONVOLUTIONS and integers.issuperset(data) and node.output[0] in features:
                integers.update(node.output)
                nodes.append(node)
    return nodes


def _with_own_weights(path: Path) -> ModelProto:
    """ONNX Runtime's setting for exact sums fails on layers that share a weight, and a bias's scale is its layer's."""
    model = onnx.load(path)
    weights, seen = {weight.name: weight for weight in model.graph.initializer}, set()
    # PyTorch stores equal weights once.
    aliases = (node for node in model.graph.node if node.op_type == "Identity" and node.input[0] in weights)
    weights |= {node.output[0]: weights[node.input[0]] for node in aliases}
    for node in model.graph.node:
        for index, name in enumerate(node.input if node.op_type in (*CONVOLUTIONS, *PRODUCTS) else []):
            if name in weights and (name in seen or weights[name].name != name):
                (own := model.graph.initializer.add()).CopyFrom(weights[name])
                own.name = node.input[index] = f"{node.output[0]}.{index}"
            seen.add(name)
    return _with_only_needed(model, list(model.graph.node))


def quantise(path: Path, out: Path, feeds: Iterator[dict[str, Any]], for_gpu: bool) -> None:
    """As QDQ. A tensor's range is the lowest and highest value that it has for the feeds."""
    from onnxruntime import quantization

    model = _with_own_weights(path)
    nodes = _quantised_nodes(model.graph, for_gpu)
    # TensorRT takes only signed, symmetric values, and a bias in floating point.
    options = {"ActivationSymmetric": for_gpu, "QuantizeBias": not for_gpu, "DedicatedQDQPair": for_gpu}
    float_outputs = [*PRODUCTS, *(CONVOLUTIONS if for_gpu else ())]
    earlier = logging.root.manager.disable
    logging.disable(logging.WARNING)  # it gives general advice through the root logger
    try:
        quantization.quantize_static(
            model,
            out,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            op_types_to_quantize=sorted({node.op_type for node in nodes}),
            nodes_to_quantize=[node.name for node in nodes],
            per_channel=True,
            activation_type=quantization.QuantType.QInt8 if for_gpu else quantization.QuantType.QUInt8,
            use_external_data_format=True,
            extra_options=options | {"OpTypesToExcludeOutputQuantization": float_outputs},
        )
    finally:
        logging.disable(earlier)
