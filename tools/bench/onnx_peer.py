"""The peer on the CPU: ONNX Runtime with all of its optimisations, and OpenCV before and after it."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it reads this on import, and otherwise reports its use

import cv2
import onnxruntime

import frames
from answers import Answer, decode
from networks import Network
from workbench import Workbench, time_calls


class OnnxPeer:
    def __init__(self, bench: Workbench, network: Network) -> None:
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = bench.threads
        cv2.setNumThreads(bench.threads)
        self._session = onnxruntime.InferenceSession(bench.onnx(network), settings, ["CPUExecutionProvider"])
        self._network, self._input, self._frame = network, network.recipe["input"], frames.frame()

    def answer(self) -> Answer:
        (output,) = self._session.run(None, {"input": frames.network_input(self._frame, self._input)})
        return decode(output, self._network.task, self._network.side)

    def frames(self, seconds: float) -> list[float]:
        return time_calls(self.answer, seconds)

    def network(self, seconds: float) -> list[float]:
        feed = {"input": self._network.example().numpy()}
        return time_calls(lambda: self._session.run(None, feed), seconds)
