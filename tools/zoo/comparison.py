"""Runs one of a case's files through Sconce, and holds each image's answer against the reference's."""

from functools import partial
from pathlib import Path

from . import programs
from .agreement import Agreement
from .case import Case, Prediction, Rounding
from .ties import Ties


def _summary(prediction: Prediction) -> str:
    parts = [f"class {index} {score:.6f}" for index, score in prediction.classes[:1]]
    if prediction.boxes:
        parts.append(f"{len(prediction.boxes)} boxes, best: {max(prediction.boxes, key=lambda box: box.score)}")
    if prediction.anomaly_score is not None:
        parts.append(f"anomaly {prediction.anomaly_score:.6f}")
    if prediction.mask is not None:
        parts.append(f"{int((prediction.mask != 0).sum())} pixels marked")
    return ", ".join(parts) or "nothing"


def compare(case: Case, model: Path, sconce: Path, folder: Path, *flags: object) -> Agreement:
    """The reference is the library, or for an ONNX file ONNX Runtime in Python. Both answers go into `folder`."""
    by_onnx_runtime = case.by_onnx_runtime(model) if model.suffix == ".onnx" else None
    agreement, lines = Agreement(), ["image\treference\tSconce"]
    for image, found in programs.predictions(sconce, model, case.images, folder, *flags):
        wanted = by_onnx_runtime(image) if by_onnx_runtime else case.predict(image, Rounding())
        ties = Ties(partial(case.predict, image))
        agreement.add(image.name, ties.settle(wanted, found), found)
        agreement.ties += [f"{image.name}: {tie}" for tie in ties.found]
        lines.append(f"{image.name}\t{_summary(wanted)}\t{_summary(found)}")
    if agreement.images != len(case.images):
        agreement.differences.append(f"Sconce gives {agreement.images} rows for {len(case.images)} images")
    (folder / "side-by-side.tsv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return agreement
