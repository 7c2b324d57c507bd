"""Runs the models that are named, or all, and prints the table."""

import argparse
import importlib
import math
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from . import programs
from .agreement import Agreement
from .case import Workspace
from .comparison import compare

# For each model, its title and the function that makes its case. A module is imported only when it is needed.
MODELS = {
    "resnet50": ("timm ResNet-50", "classifiers.resnet"),
    "vit": ("timm ViT-B/16", "classifiers.vit"),
    "yolo-detect": ("Ultralytics YOLO11n", "yolo.detect"),
    "yolo-segment": ("Ultralytics YOLO11n-seg", "yolo.segment"),
    "yolo-classify": ("Ultralytics YOLO11n-cls", "yolo.classify"),
    "yolo-end-to-end": ("Ultralytics YOLO26n, end to end", "yolo.end_to_end"),
    "yolo-obb": ("Ultralytics YOLO11n-obb", "yolo.obb"),
    "yolo-obb-end-to-end": ("Ultralytics YOLO26n-obb, end to end", "yolo.obb_end_to_end"),
    "yolo-pose": ("Ultralytics YOLO11n-pose", "yolo.pose"),
    "yolo-pose-end-to-end": ("Ultralytics YOLO26n-pose, end to end", "yolo.pose_end_to_end"),
    "faster-rcnn": ("torchvision Faster R-CNN", "rcnn.faster"),
    "mask-rcnn": ("torchvision Mask R-CNN", "rcnn.mask"),
    "unet": ("smp U-Net", "unet.unet"),
    "padim": ("anomalib PaDiM", "padim.padim"),
}
FORMATS = {"torchscript": "TorchScript", "onnx": "ONNX"}
COLUMNS = (
    "Model",
    "Weights",
    "File",
    "Images",
    "Boxes",
    "Box error (px)",
    "Score error",
    "Masks agree",
    "Ties",
    "Result",
)
FAILURES_SHOWN = 10


def _cells(agreement: Agreement) -> list[str]:
    errors = [f"{error:.1e}" if error is not None else "" for error in (agreement.box_error, agreement.score_error)]
    # Rounded down, so that 100% means every pixel.
    share = "" if agreement.mask_share is None else f"{math.floor(agreement.mask_share * 1e5) / 1e3:g}%"
    return [
        str(agreement.images),
        str(len(agreement.box_classes) or ""),
        *errors,
        share,
        str(len(agreement.ties) or ""),
    ]


def _rows(name: str, options: argparse.Namespace) -> Iterator[list[str]]:
    title, maker = MODELS[name]
    module, function = maker.split(".")
    folder, case = options.out.resolve() / name, None
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for form in [options.format] if options.format else FORMATS:
        print(f"{title}, as {FORMATS[form]}", flush=True)
        started, agreement = time.monotonic(), Agreement()
        try:
            with (folder / "library.log").open("a") as log, redirect_stdout(log), redirect_stderr(log):
                make = getattr(importlib.import_module(f".{module}", __package__), function)
                case = case or make(Workspace(options.data, folder, options.images))
                agreement = compare(case, case.export(form), options.sconce, folder / form, "--device", options.device)
            failures = agreement.failures()
        except (programs.ProgramError, OSError) as error:
            failures = [str(error)]
        for tie in agreement.ties:
            print(f"  TIE: {tie}")
        for failure in failures[-FAILURES_SHOWN:]:
            print(f"  FAILS: {failure}")
        if len(failures) > FAILURES_SHOWN:
            print(f"  and {len(failures) - FAILURES_SHOWN} more")
        print(
            f"  {time.monotonic() - started:.0f} s; every image is in {folder / form / 'side-by-side.tsv'}", flush=True
        )
        yield [
            title,
            case.weights if case else "",
            FORMATS[form],
            *_cells(agreement),
            "FAILS" if failures else "agrees",
        ]


def main() -> int:
    parser = argparse.ArgumentParser("tools/dev zoo", description="Compares Sconce with the models' own libraries.")
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"by default all: {', '.join(MODELS)}")
    parser.add_argument("--images", type=int, metavar="N", help="compare at most N images for each model")
    parser.add_argument("--format", choices=FORMATS, help="by default both")
    parser.add_argument("--device", default="cpu", help="where Sconce runs; the libraries run on the CPU")
    parser.add_argument("--out", type=Path, default=Path("build/zoo"), metavar="DIR", help="by default build/zoo")
    parser.add_argument("--sconce", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--data", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := [name for name in options.models if name not in MODELS]:
        parser.error(f"there is no model {unknown[0]}. There are: {', '.join(MODELS)}")
    if options.images is not None and options.images < 1:
        parser.error("--images must be at least 1")

    rows = [row for name in options.models or MODELS for row in _rows(name, options)]
    print()
    for cells in (COLUMNS, ["---"] * len(COLUMNS), *rows):
        print(f"| {' | '.join(cells)} |")
    return int(any(row[-1] == "FAILS" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
