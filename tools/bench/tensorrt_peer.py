"""TensorRT's network alone, through its own Python API (version 10 or later): FP16, replayed as a CUDA graph."""

import importlib

import torch

from answers import Answer, decode
from compiled_peer import captured, time_on
from networks import Network
from workbench import Workbench


class TensorRtPeer:
    def __init__(self, bench: Workbench, network: Network) -> None:
        trt = importlib.import_module("tensorrt")  # which only a machine with a GPU has
        self._network, self._device = network, torch.device(bench.device)
        torch.cuda.set_device(self._device.index or 0)
        logger = trt.Logger(trt.Logger.WARNING)
        builder, runtime = trt.Builder(logger), trt.Runtime(logger)
        # Each layer then computes in the file's type, which is FP16 from the input to the output.
        definition = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
        parser = trt.OnnxParser(definition, logger)
        if not parser.parse_from_file(str(bench.onnx(network))):
            raise RuntimeError(f"TensorRT cannot read {network.name}: {parser.get_error(0)}")
        if (plan := builder.build_serialized_network(definition, builder.create_builder_config())) is None:
            raise RuntimeError(f"TensorRT cannot build {network.name}")
        engine = runtime.deserialize_cuda_engine(plan)
        context = engine.create_execution_context()
        image = network.example().to(self._device, torch.float16)
        self._output = image.new_empty(tuple(engine.get_tensor_shape("output")))
        context.set_tensor_address("input", image.data_ptr())
        context.set_tensor_address("output", self._output.data_ptr())
        self._launch = captured(lambda: context.execute_async_v3(torch.cuda.current_stream().cuda_stream))
        self._in_use = logger, runtime, engine, context, image  # by the graph

    def network(self, seconds: float) -> list[float]:
        return time_on(self._device, self._launch, seconds)

    def answer(self) -> Answer:
        self._launch()
        return decode(self._output.float().cpu().numpy(), self._network.task, self._network.side)
