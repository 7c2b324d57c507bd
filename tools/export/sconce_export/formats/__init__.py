"""One module for each kind of model file. Each has a `write` that checks its file against the eager model."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from torch import nn

from ..errors import ExportError, explained
from ..golden import Golden
from ..networks import Caller, Probe

Method = Literal["script", "trace", "compile", "onnx"]

MOST_BATCH = 256
PRECISIONS = {".pt2": ("fp32", "fp16"), ".onnx": ("fp32", "fp16", "int8")}


@dataclass(frozen=True)
class Target:
    """The file to write, and the choices that only some formats have."""

    path: Path
    method: Method | None = None
    device: str | None = None
    precision: str | None = None
    max_batch: int | None = None
    calibrate: Path | None = None
    calibrate_references: Path | None = None

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def check(self) -> None:
        with explained(f"cannot write {self.path}"):
            if self.path.is_dir():
                raise ExportError(f"{self.path} is a folder. Name the file to write")
            if not self.path.parent.is_dir():
                raise ExportError(f"cannot write {self.path}: there is no folder {self.path.parent}")
        precisions = PRECISIONS.get(self.suffix, ())
        if self.method not in (None, "script", "trace"):
            raise ExportError(f"the method is {self.method!r}, and must be script or trace")
        if self.method and precisions:
            raise ExportError(f"the method {self.method} is only for TorchScript, not for {self.path.name}")
        if (self.device or self.precision) and not precisions:
            raise ExportError(
                "a device or precision is only for a .pt2 package or ONNX. TorchScript takes them at open"
            )
        if self.precision and self.precision not in precisions:
            raise ExportError(f"the precision is {self.precision}, and must be {' or '.join(precisions)}")
        if not re.fullmatch(r"cpu|cuda(:\d{1,2})?", str(self.device or "cpu")):
            raise ExportError(f"the device is {self.device}, and must be cpu, cuda or cuda:N")
        if (batch := self.max_batch) is not None and self.suffix != ".pt2":
            raise ExportError("a largest batch is only for a .pt2 package. Other files take any batch that they can")
        if batch is not None and not (type(batch) is int and 1 <= batch <= MOST_BATCH):
            raise ExportError(f"the largest batch is {batch}, and must be a whole number from 1 to {MOST_BATCH}")
        if self.precision == "int8" and not self.calibrate:
            raise ExportError("INT8 is calibrated on images from your line. Give their folder as --calibrate")
        if (self.calibrate or self.calibrate_references) and self.precision != "int8":
            raise ExportError("calibration is only for INT8. Give --precision int8, and a name that ends in .onnx")
        for folder in filter(None, (self.calibrate, self.calibrate_references)):
            if not folder.is_dir():
                raise ExportError(f"there is no folder {folder}")


@dataclass
class Job:
    target: Target
    model: nn.Module
    call: Caller
    probes: list[Probe]  # the golden image's is the first
    golden: Golden
    notes: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # what INT8 changes on the calibration images
