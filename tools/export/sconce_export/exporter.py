"""The export itself, from a model and a recipe to a file."""

import os
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from . import golden, images, networks, recipes
from .errors import ExportError, explained, require
from .formats import Job, Method, Target, package, torchscript
from .images import Pixels
from .networks import Caller, Probe


@dataclass(frozen=True)
class Exported:
    path: Path
    method: Method
    recipe: recipes.Recipe
    notes: tuple[str, ...]
    changes: tuple[str, ...] = ()  # what INT8 changes on the calibration images


def _write_whole(job: Job) -> Method:
    """A format may write more files beside the model. The model goes into place last."""
    path, write = job.target.path, package.write if job.target.suffix == ".pt2" else torchscript.write
    if job.target.suffix == ".onnx":
        write = require(f"{__package__}.formats.onnx_file", "onnx onnxruntime", "an ONNX file").write
    with explained(f"cannot write {path}"), tempfile.TemporaryDirectory(".part", ".", path.parent) as folder:
        method = write(job, Path(folder, path.name))
        drafts = sorted(Path(folder).iterdir(), key=lambda draft: draft.name == path.name)
        for draft in drafts:
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        for draft in drafts:
            draft.replace(path.with_name(draft.name))
    return method


def _batch(pictures: list[Pixels], given: recipes.Recipe, transform: golden.Transform | None = None) -> Tensor:
    return torch.cat([golden.input_tensor(pixels, given, transform) for pixels in pictures], 1)


def _with_reference(pixels: Pixels, given: recipes.Recipe) -> list[Pixels]:
    return [pixels, images.altered(pixels)] if "reference" in given else [pixels]


def _golden_pictures(image: images.Picture | None, fixed: Pixels | None, given: recipes.Recipe) -> list[Pixels]:
    """The image, and its reference if the network takes one."""
    if image is None:
        return _with_reference(images.synthetic(given, images.golden_size(given)), given)
    pixels = images.read(image, given)
    if fixed is None:
        return _with_reference(images.middle_tile(pixels, given), given)
    if fixed.shape[:2] != pixels.shape[:2]:
        raise ExportError("the golden image and the reference image differ in size")
    return [images.middle_tile(one, given) for one in (pixels, fixed)]


def _further_probes(model: nn.Module, call: Caller, given: recipes.Recipe, any_size: bool) -> list[Probe]:
    """Images far from the golden one, which may take other branches."""
    width, height = images.golden_size(given)
    drawn = {
        "a dark image": images.synthetic(given, (width, height), seed=3, tones=(0, 0.15)),
        "a bright image": images.synthetic(given, (width, height), seed=5, tones=(0.85, 1)),
    }
    fitted = dict.fromkeys(drawn, given)
    if any_size or given["fit"] == "none" or "pad_to_multiple" in given:
        width, height = (given.get("width", width) + 64, given.get("height", height) + 32)
        drawn["an image of another size"] = images.synthetic(given, (width, height), seed=7)
        fitted["an image of another size"] = given | {"fit": "none"}
    probes = []
    for name, pixels in drawn.items():
        batch = _batch(_with_reference(pixels, given), fitted[name])
        # What the eager model refuses, the file need not take.
        with suppress(Exception):
            probes.append(Probe(name, batch, call(model, batch)))
    return probes


def export(
    model: nn.Module,
    path: str | os.PathLike[str],
    recipe: Mapping[str, Any],
    *,
    transform: golden.Transform | None = None,
    image: images.Picture | None = None,
    method: Method | None = None,
    device: str | None = None,
    precision: str | None = None,
    max_batch: int | None = None,
    calibrate: str | os.PathLike[str] | None = None,
    calibrate_references: str | os.PathLike[str] | None = None,
    any_size: bool = False,
    quiet: bool = False,
) -> Exported:
    """Writes `model` with `recipe` and a golden sample inside. The model itself is not changed.

    The file is ONNX if `path` ends in .onnx, a compiled AOTInductor package for .pt2, and otherwise TorchScript.

    transform: the preprocessing that the model was validated with. It gets a Pillow image, or an array if the image
        has 16 bits, and gives a tensor [C, H, W]. The export fails unless the recipe gives the same tensor.
        Without it nothing checks the recipe's input, and the file's self-check reports "network only".
    image: the golden image, whose pixels then ship in the file. By default one is drawn.
    method: "script" or "trace". By default the first of them that matches the eager model.
    device, precision, max_batch: what a package is compiled for. By default "cpu", "fp32" and 1.
        ONNX takes the precision "fp16" or "int8". For INT8 the device says which engines it is quantised for.
    calibrate: for INT8, a folder of images like those that the model will see.
    calibrate_references: a folder with a reference image of the same name for each, if no reference is fixed.
    any_size: the file must also take other sizes than the recipe's, so ONNX leaves the height and width free.
    quiet: do not print the notes and changes that the result holds.

    Raises ExportError, and then leaves `path` as it was.
    """
    if not isinstance(model, nn.Module):
        raise ExportError(f"the model is a {type(model).__name__}, not an nn.Module. Build it and load its weights")
    folders = (Path(folder) if folder else None for folder in (calibrate, calibrate_references))
    target, recipe = Target(Path(path), method, device, precision, max_batch, *folders), recipes.checked(recipe)
    target.check()
    given, path = recipe["input"], target.path
    reference, fixed = given.get("reference", {}), None
    if "file" in reference:
        fixed = images.read(reference["file"], given, f"the reference image {reference['file']}")
        reference["file"] = golden.FIXED_REFERENCE
    pictures = _golden_pictures(image, fixed, given)
    batch = _batch(pictures, given, transform)

    model = networks.for_inference(model)
    with_list = networks.takes_list(model, otherwise=recipe["output"].get("layout") == "torchvision")
    call = Caller(with_list, with_reference_input=reference.get("as") == "input")
    inputs = call.inputs(batch)
    shapes = " and ".join(f"an input of shape {list(one.shape)}" for one in inputs)
    with explained(f"the model fails on {shapes}", "Check the input's size, color and reference"):
        expected = call(model, batch)
    golden.check_finite(expected)
    probes = [Probe("the golden image", batch, expected), *_further_probes(model, call, given, any_size)]
    sample = golden.Golden(
        recipe, pictures[0], pictures[-1] if reference else None, fixed, inputs, image is None, transform is not None
    )
    job = Job(target, model, call, probes, sample)
    made, notes = _write_whole(job), job.notes

    if transform is None:
        notes.append(
            'no transform shows that the recipe is that of training, so the self-check reports "network only". '
            "Give yours as export(..., transform=...)"
        )
    for name, picture in (("golden", image), ("reference", fixed)):
        if picture is not None:
            notes.append(f"the {name} image's pixels ship inside {path.name}, where anyone with the file can see them")
    if (beside := path.with_suffix(".sconce.json")).exists():
        notes.append(f"{beside} overrides the recipe inside the file. Remove it if it is left from an earlier model")
    if not quiet:
        print_notes([*notes, *(f"in INT8, {change}" for change in job.changes)])
    return Exported(path, made, recipe, tuple(notes), tuple(job.changes))


def print_notes(notes: list[str]) -> None:
    for note in notes:
        print(f"sconce-export: {note}", file=sys.stderr)
