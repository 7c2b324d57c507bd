"""The export itself, from a model and a recipe to a file."""

import json
import os
import sys
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from torch import nn

from . import golden, images, networks, packages, recipes
from .errors import ExportError, explained
from .networks import Caller, Method, Probe
from .outputs import Output
from .rendering import render


@dataclass(frozen=True)
class Exported:
    path: Path
    method: Method | Literal["compile"]
    recipe: recipes.Recipe
    notes: tuple[str, ...]


def check_destination(path: Path) -> None:
    with explained(f"cannot write {path}"):
        if path.is_dir():
            raise ExportError(f"{path} is a folder. Name the file to write")
        if not path.parent.is_dir():
            raise ExportError(f"cannot write {path}: there is no folder {path.parent}")


def _write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    with explained(f"cannot write {path}"):
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _further_probes(model: nn.Module, call: Caller, given: recipes.Recipe) -> list[Probe]:
    """Images far from the golden one, which may take other branches."""
    width, height = images.golden_size(given)
    drawn = {
        "a dark image": images.synthetic(given, (width, height), seed=3, tones=(0, 0.15)),
        "a bright image": images.synthetic(given, (width, height), seed=5, tones=(0.85, 1)),
    }
    if given["fit"] == "none":
        drawn["an image of another size"] = images.synthetic(given, (width + 64, height + 32), seed=7)
    probes = []
    for name, pixels in drawn.items():
        batch = render(pixels, given)
        # What the eager model refuses, the file need not take.
        with suppress(Exception):
            probes.append(Probe(name, batch, call(model, batch)))
    return probes


def _batch_notes(model: nn.Module, network: nn.Module, call: Caller, probes: list[Probe]) -> list[str]:
    pair = torch.cat([probes[0].batch, probes[0].batch.flip(3)])
    with suppress(Exception):
        if networks.disagreement(network, call, [Probe("a batch", pair, call(model, pair))]):
            return ["the trace fixed the batch at one image, so Sconce runs its frames one at a time"]
    return []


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
    quiet: bool = False,
) -> Exported:
    """Writes `model` with `recipe` and a golden sample inside. The model itself is not changed.

    The file is TorchScript, or a compiled AOTInductor package if `path` ends in .pt2.

    transform: the preprocessing that the model was validated with. It gets a Pillow image, or an array if the image
        has 16 bits, and gives a tensor [C, H, W]. The export fails unless the recipe gives the same tensor.
        Without it nothing checks the recipe's input, and the file's self-check reports "network only".
    image: the golden image, whose pixels then ship in the file. By default one is drawn.
    method: "script" or "trace". By default the first of them that matches the eager model.
    device, precision, max_batch: what a package is compiled for. By default "cpu", "fp32" and 1.
    quiet: do not print the notes that the result holds.

    Raises ExportError, and then leaves `path` as it was.
    """
    if not isinstance(model, nn.Module):
        raise ExportError(f"the model is a {type(model).__name__}, not an nn.Module. Build it and load its weights")
    if method not in (None, "script", "trace"):
        raise ExportError(f"the method is {method!r}, and must be script or trace")
    path, recipe, notes = Path(path), recipes.checked(recipe), list[str]()
    check_destination(path)
    target = packages.target_for(path, method, device, precision, max_batch)
    given = recipe["input"]
    if target and "width" not in given:
        raise ExportError("a package is compiled for one size. Give input.width and input.height, or use TorchScript")
    pixels = images.synthetic(given, images.golden_size(given)) if image is None else images.read(image, given)
    batch = golden.input_tensor(pixels, given, transform)
    if target and given["fit"] == "none":
        size = f"{given['width']} x {given['height']}"
        if batch.shape[2:] != (given["height"], given["width"]):
            raise ExportError(f'with "fit": "none" a package takes only {size}. Give a golden image of that size')
        notes.append(f'with "fit": "none" the package takes only frames or regions of {size}')

    model = networks.for_inference(model)
    call = Caller(networks.takes_list(model, otherwise=recipe["output"].get("layout") == "torchvision"))
    with explained(f"the model fails on an input of shape {list(batch.shape)}", "Check the input's size and color"):
        expected = call(model, batch)
    golden.check_finite(expected)
    probes = [Probe("the golden image", batch, expected), *_further_probes(model, call, given)]

    def extra_files(outputs: list[Output]) -> dict[str, bytes]:
        sample = golden.files(
            recipe, pixels, batch, outputs, synthetic=image is None, from_transform=transform is not None
        )
        return {"sconce.json": json.dumps(recipe, indent=1).encode()} | sample

    made: Method | Literal["compile"] = "compile"
    if target:
        # These check the outputs against the task, which is better done before minutes of compiling.
        files = extra_files(expected)
        archive = packages.compiled(model, call, probes, target, files, notes)
    else:
        network, made = networks.convert(model, [method] if method else ["script", "trace"], call, probes, notes)
        if made == "trace":
            notes += _batch_notes(model, network, call, probes)
        if networks.is_quantised(network):
            recipe["quantized_engine"] = torch.backends.quantized.engine
        # The values are the eager model's, and the names the file's: a trace forgets those of a named tuple.
        outputs = [Output(own.name, eager.tensor) for own, eager in zip(call(network, batch), expected, strict=True)]
        archive = networks.saved(network, extra_files(outputs))
        if problem := networks.disagreement(networks.loaded(archive), call, probes[:1]):
            raise ExportError(f"the saved file does not match the eager model: {problem}")
    _write_whole(path, archive)

    if transform is None:
        notes.append(
            'no transform shows that the recipe is that of training, so the self-check reports "network only". '
            "Give yours as export(..., transform=...)"
        )
    if image is not None:
        notes.append(f"the golden image's pixels ship inside {path.name}, where anyone with the file can see them")
    if (beside := path.with_suffix(".sconce.json")).exists():
        notes.append(f"{beside} overrides the recipe inside the file. Remove it if it is left from an earlier model")
    if not quiet:
        print_notes(notes)
    return Exported(path, made, recipe, tuple(notes))


def print_notes(notes: list[str]) -> None:
    for note in notes:
        print(f"sconce-export: {note}", file=sys.stderr)
