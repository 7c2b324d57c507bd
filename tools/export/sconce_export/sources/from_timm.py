"""timm's classifiers."""

from typing import Any

from torch import nn

from .. import checkpoints
from ..errors import ExportError, explained, hint, require
from . import Request, Source, pipelines


def _labels(timm: Any, model: Any) -> list[str]:
    names = model.pretrained_cfg.get("label_names")
    if not names and (subset := timm.data.infer_imagenet_subset(model)):
        catalogue = timm.data.ImageNetInfo(subset)
        names = [catalogue.index_to_description(index).split(",")[0] for index in range(catalogue.num_classes())]
    return list(names) if names and len(names) == model.num_classes else []


def model_for(timm: Any, request: Request) -> Any:
    if ":" not in request.name and not timm.is_model(request.name):
        raise ExportError(f"timm has no model {request.name}{hint(request.name, timm.list_models())}")
    if request.checkpoint is None:
        with explained(f"timm cannot load {request.name} with its weights", "To use a file, give --checkpoint"):
            return timm.create_model(request.name, pretrained=True, **request.settings)

    def build(classes: int) -> Any:
        with explained(f"timm cannot build {request.name}"):
            return timm.create_model(request.name, **({"num_classes": classes} | request.settings))

    return checkpoints.restore(build, 1000, request.checkpoint.weights(request.notes))[0]


def load(request: Request) -> Source:
    timm = require("timm", "timm", "a timm model")
    model = model_for(timm, request)
    config = timm.data.resolve_model_data_config(model)
    if side := request.settings.get("img_size"):
        config["input_size"] = (config["input_size"][0], *((side, side) if isinstance(side, int) else side))
    steps = timm.data.create_transform(**config).transforms
    if request.refits:
        given = {"color": "rgb", "resize": f"pillow-{config['interpolation']}"} | pipelines.normalisation(steps)
        pipeline = pipelines.Pipeline(given, [])
    else:
        pipeline = pipelines.read(steps, "pillow")
    if request.image_channels(request.settings.get("in_chans", config["input_size"][0])) == 1:
        pipeline.input["color"] = "gray"
    recipe = {"task": "classify", "input": pipeline.input, "labels": _labels(timm, model)}
    return Source(nn.Sequential(pipeline.crop, model) if pipeline.crop else model, recipe, pipeline.transform())
