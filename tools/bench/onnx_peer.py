"""The peer on the CPU: ONNX Runtime with all of its optimisations, and OpenCV before and after it."""

import importlib
import warnings
from pathlib import Path

import cv2
import torch

import frames
from answers import Answer, decode
from networks import Network
from workbench import Workbench, time_calls


class OnnxPeer:
    def __init__(self, bench: Workbench, network: Network) -> None:
        try:
            onnxruntime = importlib.import_module("onnxruntime")
        except ImportError as error:
            raise RuntimeError("ONNX Runtime is missing. Install it: pip install -r tools/setup/bench.txt") from error

        def write(path: Path) -> None:
            with warnings.catch_warnings(action="ignore"):
                torch.onnx.export(network.module(), (network.example(),), path, input_names=["input"], dynamo=False)

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = bench.threads
        cv2.setNumThreads(bench.threads)
        path = bench.made(f"{network.name}.onnx", write, Path(__file__))
        self._session = onnxruntime.InferenceSession(str(path), settings, ["CPUExecutionProvider"])
        self._network, self._input, self._frame = network, network.recipe["input"], frames.frame()

    def answer(self) -> Answer:
        (output,) = self._session.run(None, {"input": frames.network_input(self._frame, self._input)})
        return decode(output, self._network.task, self._network.side)

    def frames(self, seconds: float) -> list[float]:
        return time_calls(self.answer, seconds)
