"""Checks a recipe before any work is done, so that Sconce does not refuse it later."""

import json
import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import PIL

from .errors import ExportError, explained, hint

Recipe = dict[str, Any]

UNRESIZED = ("none", "tile")  # the fits that keep a frame's pixels


class Rule(NamedTuple):
    wanted: str
    allows: Callable[[Any], bool]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _one_of(*words: str) -> Rule:
    return Rule(f"one of {', '.join(words)}", lambda value: value in words)


def _integer(low: int, high: int = 2**31 - 1) -> Rule:
    return Rule(f"a whole number from {low} to {high}", lambda value: type(value) is int and low <= value <= high)


def _range(low: float, high: float) -> Rule:
    def allows(pair: Any) -> bool:
        numbers = isinstance(pair, list) and len(pair) == 2 and all(map(_is_number, pair))
        return numbers and bool(low <= pair[0] < pair[1] <= high)

    return Rule(f"[low, high], rising, from {low} to {high}", allows)


def _for_each_channel(wanted: str, above: float) -> Rule:
    def allows(value: Any) -> bool:
        return all(_is_number(one) and one > above for one in (value if isinstance(value, list) else [value]))

    return Rule(f"{wanted}, or a list of one for each channel", allows)


FLAG = Rule("true or false", lambda value: type(value) is bool)
NUMBER = Rule("a number", _is_number)
FRACTION = Rule("a number from 0 to 1", lambda value: _is_number(value) and 0 <= value <= 1)
PROBABILITY = Rule("a number between 0 and 1", lambda value: _is_number(value) and 0 < value < 1)
OBJECT = Rule("an object", lambda value: isinstance(value, dict))
TENSOR = Rule("an output's name or index", lambda value: type(value) in (str, int))
ACTIVATION = _one_of("softmax", "sigmoid", "none")
SIDE = _integer(1, 16384)


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and all(type(name) is str for name in value)


def _is_pixel_size(value: Any) -> bool:
    number, unit = r"\s*(\d+\.?\d*|\.\d+)\s*", r"([mcu\u00b5\u03bc]m|in)\s*"
    if isinstance(value, dict):
        return value.keys() == {"x", "y"} and all(type(side) is str and _is_pixel_size(side) for side in value.values())
    found = isinstance(value, str) and re.fullmatch(
        f"{number}(?:(?:{unit})?[x\u00d7]{number})?{unit}", value, re.IGNORECASE
    )
    return bool(found and float(found[1]) > 0 and float(found[3] or 1) > 0)


def _are_keypoints(value: Any) -> bool:
    for_each_class = isinstance(value, list) and all(map(_are_names, value))
    return _integer(1).allows(value) or bool(value and (_are_names(value) or for_each_class))


INPUT = {
    "color": _one_of("rgb", "bgr", "gray"),
    "fit": _one_of("stretch", "letterbox", "crop", "tile", "none"),
    "resize": _one_of("pillow-bilinear", "pillow-bicubic", "opencv-linear", "opencv-area", "nearest", "torch-bilinear"),
    "width": SIDE,
    "height": SIDE,
    "short_side": SIDE,
    "overlap": _integer(0, 16384),
    "stride": SIDE,
    "pad": _integer(0, 255),
    "pad_at": _one_of("both", "end"),
    "pad_to_multiple": SIDE,
    "decode_gray": FLAG,
    "range": Rule("a number from 1 to 65535", lambda value: _is_number(value) and 1 <= value <= 65535),
    "pillow_version": _integer(7, 99),
    "mean": _for_each_channel("a number", -math.inf),
    "std": _for_each_channel("a positive number", 0),
    "significant_bits": _integer(1, 16),
    "window": _range(-1e30, 1e30),
    "scale": _one_of("min-max", "percentile", "z-score"),
    "percentiles": _range(0, 100),
    "invert": FLAG,
    "yuv_range": _one_of("full", "video"),
    "reference": OBJECT,
}
REFERENCE = {"as": _one_of("input", "channels"), "file": Rule("an image's path", lambda value: type(value) is str)}
REGIONS = {
    "tensor": TENSOR,
    "mask": FLAG,
    "regions": FLAG,
    "min_area": _integer(1),
    "margin": _integer(0, 16384),
    "ignore_border": FLAG,
}
BOXES = {
    "tensor": TENSOR,
    "layout": _one_of("yolov8", "end-to-end"),
    "normalized": FLAG,
    "threshold": FRACTION,
    "iou": FRACTION,
    "max_boxes": _integer(1, 65536),
    "class_aware": FLAG,
}
OUTPUT: dict[str, dict[str, Rule]] = {
    "classify": {"tensor": TENSOR, "activation": ACTIVATION, "top": _integer(1, 65536)},
    "segment": {
        **REGIONS,
        "activation": ACTIVATION,
        "threshold": PROBABILITY,
        "grow_threshold": PROBABILITY,
        "background": Rule("a class id, or null", lambda value: value is None or _integer(0).allows(value)),
        "class_ids": FLAG,
        "channels_last": FLAG,
        "multi_label": FLAG,
        "probabilities": FLAG,
    },
    "detect": {
        **BOXES,
        "score": TENSOR,
        "classes": TENSOR,
        "layout": _one_of("yolov5", "yolov8", "yolox", "end-to-end", "torchvision", "boxes", "detr", "rt-detr"),
        "activation": ACTIVATION,
        "decoded": FLAG,
        "coordinates": _one_of("xyxy", "xywh", "cxcywh"),
        "masks": FLAG,
        "mask_threshold": PROBABILITY,
    },
    "obb": BOXES,
    "pose": {
        **BOXES,
        "keypoints": Rule("a count, a list of names, or such a list for each class", _are_keypoints),
        "keypoint_scores": FLAG,
    },
    "anomaly": {**REGIONS, "score": TENSOR, "threshold": NUMBER, "grow_threshold": NUMBER},
    "raw": {},
}
REQUIRED = {"detect": ["layout"], "obb": ["layout"], "pose": ["layout", "keypoints"]}
TOP = {
    "format": Rule("1", lambda value: value == 1),
    "task": _one_of(*OUTPUT),
    "input": OBJECT,
    "output": OBJECT,
    "rules": Rule("an object or a list", lambda value: isinstance(value, dict | list)),
    "labels": Rule("a list of strings", _are_names),
    "pixel_size": Rule('a size with its unit, such as "0.05mm", "50um" or "0.05x0.06mm"', _is_pixel_size),
    "quantized_engine": _one_of("x86", "fbgemm", "qnnpack", "onednn"),
}


def check_keys(section: Recipe, prefix: str, rules: dict[str, Rule], *required: str) -> None:
    """Also puts words in lower case."""
    for key, value in section.items():
        if key not in rules:
            raise ExportError(f"the recipe has the unknown key {prefix}{key}{hint(key, rules)}")
        if not rules[key].allows(value):
            if not (isinstance(value, str) and rules[key].allows(value.lower())):
                raise ExportError(f"{prefix}{key} is {json.dumps(value)[:80]}, and must be {rules[key].wanted}")
            section[key] = value.lower()
    for key in required:
        if key not in section:
            raise ExportError(f"the recipe needs {prefix}{key}: {rules[key].wanted}")


def _only_with(section: Recipe, key: str, other: str, *values: str) -> None:
    if key in section and section.get(other) not in values:
        raise ExportError(f'the key {key} goes only with "{other}": {" or ".join(map(json.dumps, values))}')


def _check_input(given: Recipe) -> None:
    check_keys(given, "input.", INPUT, "color", "fit")
    if given["fit"] not in UNRESIZED:
        check_keys(given, "input.", INPUT, "width", "height", "resize")
    elif given["fit"] == "tile" or "width" in given or "height" in given:
        check_keys(given, "input.", INPUT, "width", "height")
    if "reference" in given:
        check_keys(given["reference"], "input.reference.", REFERENCE, "as")
    _only_with(given, "short_side", "fit", "crop")
    _only_with(given, "pad", "fit", "letterbox", "tile")
    _only_with(given, "pad_at", "fit", "letterbox")
    _only_with(given, "pad_to_multiple", "fit", "letterbox")
    _only_with(given, "decode_gray", "color", "gray")
    _only_with(given, "overlap", "fit", "tile")
    _only_with(given, "stride", "fit", "tile")
    _only_with(given, "percentiles", "scale", "percentile")
    if "window" in given and "scale" in given:
        raise ExportError("input.window and input.scale both say how to scale the pixels. Keep one")
    channels = 1 if given["color"] == "gray" else 3
    for key in ("mean", "std"):
        if isinstance(given.get(key), list) and len(given[key]) not in (1, channels):
            raise ExportError(f"input.{key} has {len(given[key])} values, but {given['color']} has {channels}")
        values = given.get(key, 0)
        most = max(values) if isinstance(values, list) else values
        if most > 4 and "range" not in given and given.get("scale") != "z-score":
            raise ExportError(
                f"input.{key} is up to {most}, which does not suit pixels in 0..1. "
                'Say what white is for mean and std: add "range": 255 to the input if they are levels of 255'
            )


def _check_tiling(given: Recipe, task: str) -> None:
    if task in ("classify", "raw"):
        raise ExportError(f'"fit": "tile" is for tasks that give places in the image, not for {task}')
    if "scale" in given:
        raise ExportError(
            "input.scale would give each tile levels of its own, and seams between them. Use input.window"
        )
    side = min(given["width"], given["height"])
    check_keys(given, "input.", INPUT | {"overlap": _integer(8 if task in REQUIRED else 0, side - 1)})
    room, stride = side - given.get("overlap", min(max(side // 4, 8), 128, side - 1)), given.get("stride", 1)
    if stride > room:
        raise ExportError(f"input.stride is {stride}, and must be at most {room}, the tile's side less the overlap")


def read_labels(path: Path) -> list[str]:
    with explained(f"cannot read the labels in {path}", "They must be UTF-8 or UTF-16 text, one to a line"):
        content = path.read_bytes()
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    labels = [line.strip() for line in text.rstrip().split("\n")]
    if not all(labels):
        raise ExportError(f"line {labels.index('') + 1} of {path} is empty. Give one label a line")
    return labels


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"it holds a {type(value).__name__}")


def checked(given: Mapping[str, Any]) -> Recipe:
    """A copy in plain JSON values, with its labels read, and the Pillow that renders it named."""
    with explained("the recipe is not a dictionary of JSON values"):
        recipe: Recipe = {"format": 1} | json.loads(json.dumps(dict(given), default=_plain))
    if isinstance(recipe.get("labels"), str):
        recipe["labels"] = read_labels(Path(recipe["labels"]))
    check_keys(recipe, "", TOP, "task", "input")
    _check_input(recipe["input"])
    if recipe["input"]["fit"] == "tile":
        _check_tiling(recipe["input"], recipe["task"])
    output = recipe.setdefault("output", {})
    check_keys(output, "output.", OUTPUT[recipe["task"]], *REQUIRED.get(recipe["task"], []))
    _only_with(output, "coordinates", "layout", "boxes")
    _only_with(output, "decoded", "layout", "yolox")
    if recipe["input"].get("resize", "").startswith("pillow"):
        recipe["input"].setdefault("pillow_version", int(PIL.__version__.split(".")[0]))
    return recipe


def check_label_count(recipe: Recipe, classes: int) -> None:
    if recipe.get("labels") and len(recipe["labels"]) != classes:
        raise ExportError(f"there are {len(recipe['labels'])} labels, but the network gives {classes} classes")
