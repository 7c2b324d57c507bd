"""The segmenters of segmentation_models.pytorch."""

import json
from pathlib import Path
from typing import Any

from .. import checkpoints
from ..errors import ExportError, explained, hint, require
from ..recipes import Recipe
from . import Request, Source

ACTIVATED = ("sigmoid", "softmax", "softmax2d")


def _saved_folder(folder: Path, request: Request) -> tuple[str, dict[str, Any], checkpoints.Checkpoint]:
    """What save_pretrained wrote."""
    with explained(f"{folder} is not a folder from save_pretrained"):
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        architecture = config["_model_class"]
    settings = {key: value for key, value in config.items() if not key.startswith("_")}
    return architecture, settings, request.checkpoint or checkpoints.Checkpoint(folder / "model.safetensors")


def _preprocessing(smp: Any, settings: dict[str, Any], request: Request) -> Recipe:
    channels, encoder = request.image_channels(settings.get("in_channels", 3)), settings["encoder_name"]
    if channels not in (1, 3):
        raise ExportError(
            f"the model takes {settings.get('in_channels', 3)} channels. A recipe gives 1 or 3, "
            "or 2 or 6 with --reference or --with-reference"
        )
    if "mean" in request.input and "std" in request.input:
        return {"color": "gray" if channels == 1 else "rgb"}
    advice = "Give those of your training as --key input.mean=M --key input.std=S"
    if channels == 1:
        raise ExportError(f"the encoder's mean and std are for three channels. {advice}")
    published = request.weights or settings.get("encoder_weights")
    with explained(f"cannot get the mean and std of {encoder}", advice):
        found = smp.encoders.get_preprocessing_params(encoder, published if isinstance(published, str) else "imagenet")
    top = found["input_range"][1]
    mean, std = ([value / top for value in found[key]] for key in ("mean", "std"))
    return {"color": found["input_space"].lower(), "mean": mean, "std": std}


def load(request: Request) -> Source:
    if not request.refits:
        raise ExportError("this library leaves resizing to you. Give that of your training: --size WxH --resize NAME")
    architecture, settings, checkpoint = request.name, dict[str, Any](), request.checkpoint
    if Path(request.name).is_dir():
        architecture, settings, checkpoint = _saved_folder(Path(request.name), request)
    settings |= request.settings
    if checkpoint is None or "encoder_name" not in settings:
        raise ExportError("give a folder from save_pretrained, or an architecture with --encoder and --checkpoint")
    smp = require("segmentation_models_pytorch", "segmentation-models-pytorch", "this model")
    if architecture.lower() not in smp.MODEL_ARCHITECTURES_MAPPING:
        raise ExportError(
            f"there is no architecture {architecture}{hint(architecture, smp.MODEL_ARCHITECTURES_MAPPING)}"
        )
    given = _preprocessing(smp, settings, request)

    def build(classes: int) -> Any:
        with explained(f"cannot build {architecture} on {settings['encoder_name']}"):
            return smp.create_model(architecture, **({"classes": classes} | settings | {"encoder_weights": None}))

    model = checkpoints.restore(build, 1, checkpoint.weights(request.notes))[0]
    output: Recipe = {"activation": "none"} if settings.get("activation") in ACTIVATED else {}
    if settings.get("aux_params"):
        output["tensor"] = 0
    return Source(model, {"task": "segment", "input": given, "output": output})
