"""Writes demo.onnx and probe.onnx from the .pt files beside this file, for installations without LibTorch."""

from pathlib import Path

import torch

import make_demo
import make_probe
from sconce_export import export


def main() -> None:
    folder = Path(__file__).parent
    demo = make_demo.Segmenter()
    demo.load_state_dict(torch.jit.load(folder / "demo.pt").state_dict())
    export(demo, folder / "demo.onnx", make_demo.RECIPE, quiet=True)
    export(torch.jit.load(folder / "probe.pt"), folder / "probe.onnx", make_probe.RECIPE, quiet=True)


if __name__ == "__main__":
    main()
