"""ONNX files for tests, and ONNX Runtime's own answers for them."""

import json
import warnings

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper

FLOAT = TensorProto.FLOAT


def describe(path, **metadata):
    model = onnx.load(path)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def export(module, path, example, recipe=None, free=(), opset=17):
    """`free` are the axes of the input that take any size."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        axes = {"input": {axis: f"axis{axis}" for axis in free}}
        example = example if isinstance(example, torch.Tensor) else torch.zeros(example)
        torch.onnx.export(
            module.eval(), (example,), path, input_names=["input"], dynamic_axes=axes, opset_version=opset, dynamo=False
        )
    return describe(path, **{"sconce.json": json.dumps(recipe)}) if recipe else path


def graph(path, nodes, shape, weights=None, opsets=None, ir_version=9, element=FLOAT, output=FLOAT):
    """From "input" to "output"."""
    constants = [numpy_helper.from_array(np.asarray(value), name) for name, value in (weights or {}).items()]
    ports = (
        [helper.make_tensor_value_info("input", element, shape)],
        [helper.make_tensor_value_info("output", output, None)],
    )
    imports = [helper.make_opsetid(*entry) for entry in (opsets or {"": 17}).items()]
    onnx.save(
        helper.make_model(
            helper.make_graph(nodes, "test", *ports, constants), opset_imports=imports, ir_version=ir_version
        ),
        path,
    )
    return path


def python_outputs(path, tensor):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return session.run(None, {session.get_inputs()[0].name: np.asarray(tensor)})
