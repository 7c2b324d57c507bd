"""The sconce-export command."""

import argparse
import ast
import json
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import images, recipes
from .checkpoints import Checkpoint
from .errors import ExportError, explained
from .exporter import export, print_notes
from .formats import Target
from .recipes import Recipe
from .sources import Request, Source, backbone, from_anomalib, from_smp, from_timm, from_torchvision

LIBRARIES = {
    "timm": from_timm.load,
    "torchvision": from_torchvision.load,
    "smp": from_smp.load,
    "anomalib": from_anomalib.load,
    "backbone": backbone.load,
}

TARGET_OPTIONS = ("method", "device", "precision", "max_batch", "calibrate", "calibrate_references")
VERBS = {"script": "scripted", "trace": "traced", "compile": "compiled", "onnx": "ONNX"}

EXAMPLES = """examples:
  sconce-export timm resnet50.a1_in1k --out resnet50.pt
  sconce-export torchvision maskrcnn_resnet50_fpn --checkpoint best.pth --labels labels.txt --out parts.pt
  sconce-export smp Unet --encoder resnet34 --checkpoint best.pth --size 512x512 --resize opencv-linear --out unet.pt
  sconce-export anomalib Padim --checkpoint model.ckpt --out padim.pt
  sconce-export backbone resnet18.a1_in1k --out backbone.pt
  sconce-export timm resnet50.a1_in1k --device cuda --precision fp16 --out resnet50.pt2
  sconce-export timm resnet50.a1_in1k --precision int8 --calibrate images --out resnet50.int8.onnx
"""


def _assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"{text} is not KEY=VALUE")
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError):
            return key, parse(value)
    return key, value


def _size(text: str) -> Recipe:
    if not (sides := re.fullmatch(r"(\d+)[xX](\d+)", text)):
        raise argparse.ArgumentTypeError(f"{text} is not WIDTHxHEIGHT, such as 640x480")
    return {"fit": "stretch", "width": int(sides[1]), "height": int(sides[2])}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "sconce-export",
        usage="%(prog)s LIBRARY MODEL --out FILE [options]",
        description="Writes a model for Sconce, with its library's preprocessing and a golden sample.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("library", choices=LIBRARIES, metavar="LIBRARY", help=f"{', '.join(LIBRARIES)}; the last is for sconce learn")
    add("name", metavar="MODEL", help="its name in the library; for smp, an architecture or a save_pretrained folder")
    add("--out", required=True, type=Path, metavar="FILE", help="NAME.pt (TorchScript), NAME.onnx or NAME.pt2")
    add("--checkpoint", type=Path, metavar="FILE", help="your own weights, in place of the published ones")
    add("--entry", metavar="KEY", help="which of the checkpoint's sets of weights, such as state_dict_ema")
    add("--trust-checkpoint", action="store_true", help="load a checkpoint that holds Python objects; it can run code")
    add(
        "--weights",
        metavar="NAME",
        help="torchvision and smp: the published weights, or those that training began from",
    )
    add("--encoder", metavar="NAME", help="smp: the encoder")
    add("--layers", default="", metavar="A,B", help="backbone: by default the layers at strides 8 and 16")
    pairs: dict[str, Any] = {"action": "append", "type": _assignment, "default": [], "metavar": "KEY=VALUE"}
    add("--set", **pairs, help="an argument of the model's constructor, such as in_chans=1")
    add("--labels", type=Path, metavar="FILE", help="the classes' names, one to a line")
    add("--size", type=_size, default={}, metavar="WxH", help="stretch to this size, in place of the library's fit")
    add("--resize", metavar="NAME", help=recipes.INPUT["resize"].wanted)
    add("--pixel-size", metavar="SIZE", help="of the camera's images, such as 0.05mm or 50x60um")
    add("--key", **pairs, help="a key of the recipe, such as output.threshold=0.4")
    add("--image", type=Path, metavar="FILE", help="the golden image, which then ships in the file")
    add("--method", choices=["script", "trace"], help="by default, the first that matches the eager model")
    add("--reference", type=Path, metavar="FILE", help="a fixed reference image, whose channels follow the frame's")
    add("--with-reference", action="store_true", help="the same, where each frame brings its own reference image")
    add("--device", metavar="NAME", help="cpu, the default, or cuda: what a .pt2 is compiled or INT8 is quantised for")
    add("--precision", choices=["fp32", "fp16", "int8"], help=".onnx and .pt2: by default fp32; int8 is for .onnx")
    add("--calibrate", type=Path, metavar="FOLDER", help="int8: images like those that the model will see")
    add("--calibrate-references", type=Path, metavar="FOLDER", help="int8: their reference images, by the same names")
    add("--max-batch", type=int, metavar="N", help=".pt2: the largest batch that it takes; by default 1")
    return parser


def _overrides(options: argparse.Namespace) -> Recipe:
    """Checked as far as they can be without the model, which may take long to load."""
    given: Recipe = {"input": options.size | ({"resize": options.resize} if options.resize else {}), "output": {}}
    if options.reference or options.with_reference:
        given["input"]["reference"] = {"as": "channels"} | (
            {"file": str(options.reference)} if options.reference else {}
        )
    for path, value in options.key:
        section, _, key = path.partition(".")
        if section not in given or not key:
            raise ExportError(f"--key {path} must be input.KEY or output.KEY")
        given[section][key] = value
    recipes.check_keys(given["input"], "input.", recipes.INPUT)
    if options.pixel_size:
        given["pixel_size"] = options.pixel_size
        recipes.check_keys(given, "", recipes.TOP)
    if options.labels:
        given["labels"] = recipes.read_labels(options.labels)
    return given


def _check_options(options: argparse.Namespace) -> None:
    Target(options.out, **{key: getattr(options, key) for key in TARGET_OPTIONS}).check()
    for path in filter(None, (options.checkpoint, options.image, options.labels, options.reference)):
        if not path.is_file():
            raise ExportError(f"there is no file {path}")
        if options.out.exists() and options.out.samefile(path):
            raise ExportError(f"--out would overwrite {path}. Name another file")
    for flag, given, allowed, needs in (
        ("--entry", options.entry, options.checkpoint and options.library != "anomalib", "a --checkpoint of weights"),
        ("--weights", options.weights, options.library in ("torchvision", "smp"), "torchvision and smp"),
        ("--encoder", options.encoder, options.library == "smp", "smp"),
        ("--layers", options.layers, options.library == "backbone", "a backbone"),
    ):
        if given and not allowed:
            raise ExportError(f"{flag} is only for {needs}")


def _merged(source: Source, overrides: Recipe) -> Recipe:
    if source.classes and (labels := len(overrides.get("labels", []))) not in (0, source.classes):
        raise ExportError(f"there are {labels} labels, but the model has {source.classes} classes, background first")
    own = dict(source.recipe["input"])
    if "fit" in overrides["input"]:
        own.pop("short_side", None)
    if "range" in overrides["input"] and own.keys() & {"mean", "std"} - overrides["input"].keys():
        raise ExportError("the library's mean and std are for 0..1. Give input.mean and input.std with input.range")
    given = own | overrides["input"]
    if given["color"] == "gray" and any(
        len(own.get(key, [])) > 1 and given[key] is own[key] for key in ("mean", "std")
    ):
        raise ExportError(
            "the library's mean and std are for three channels. Give --key input.mean=M --key input.std=S"
        )
    if given["fit"] not in recipes.UNRESIZED and "resize" not in given:
        raise ExportError(f"give the filter of your training as --resize: {recipes.INPUT['resize'].wanted}")
    return source.recipe | overrides | {"input": given, "output": source.recipe.get("output", {}) | overrides["output"]}


def _run(options: argparse.Namespace) -> None:
    _check_options(options)
    overrides = _overrides(options)
    if options.image:
        images.read(options.image, overrides["input"])
    request = Request(
        options.name,
        Checkpoint(options.checkpoint, options.trust_checkpoint, options.entry) if options.checkpoint else None,
        dict(options.set) | ({"encoder_name": options.encoder} if options.encoder else {}),
        overrides["input"],
        options.weights,
        options.layers.replace(",", " ").split(),
    )
    source = LIBRARIES[options.library](request)
    recipe = _merged(source, overrides)
    # The library's transform does not apply if the user changes what it does.
    ignored = {"yuv_range": None, "reference": None}
    transform = source.transform if recipe["input"] | ignored == source.recipe["input"] | ignored else None
    chosen = {key: getattr(options, key) for key in ("image", *TARGET_OPTIONS)}
    done = export(
        source.model, options.out, recipe, transform=transform, any_size=source.any_size, quiet=True, **chosen
    )
    print_notes([*request.notes, *done.notes])
    labels = len(done.recipe.get("labels", []))
    print(f"wrote {done.path}: {done.recipe['task']}, {VERBS[done.method]}, {labels or 'no'} labels")
    print(f"input: {json.dumps(done.recipe['input'])}")
    if done.changes:
        print(f"INT8 beside FP32, on the images in {options.calibrate}:", *done.changes, sep="\n  ")


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        with explained(f"cannot export {options.name}"):
            _run(options)
    except ExportError as error:
        print(f"sconce-export: {error}", file=sys.stderr)
        return 2
    return 0
