"""anomalib's image models, from the checkpoints that its Engine saves."""

import inspect
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..adapters import CentreCrop
from ..errors import ExportError, explained, hint, require
from . import Request, Source, pipelines


class Scorer(nn.Module):
    """The model and its post-processor. Outside a crop the map is zero."""

    def __init__(self, module: Any, crop: CentreCrop | None) -> None:
        super().__init__()
        self.model, self.post_processor, self.crop = module.model, module.post_processor, crop

    def forward(self, batch: Tensor) -> dict[str, Tensor]:
        batch = self.crop(batch) if self.crop else batch
        raw = self.model(batch)
        final = self.post_processor(raw) if self.post_processor else raw
        if final.anomaly_map is None:
            return {"pred_score": final.pred_score.reshape(-1), "raw_score": raw.pred_score}
        heat = final.anomaly_map.reshape(-1, 1, *final.anomaly_map.shape[-2:])
        if self.crop:
            heat = functional.pad(functional.interpolate(heat, batch.shape[2:], mode="bilinear"), self.crop.margins)
        score = heat.amax((1, 2, 3)) if final.pred_score is None else final.pred_score
        # A synthetic image is anomalous all over, so its normalised map is all ones. The self-check needs the raw one.
        return {"anomaly_map": heat, "pred_score": score.reshape(-1), "raw_map": raw.anomaly_map}


def _module(request: Request) -> Any:
    if request.checkpoint is None:
        raise ExportError("an anomalib model needs --checkpoint: the model.ckpt that Engine.fit saved")
    models = require("anomalib.models", "anomalib", "an anomalib model")
    kinds = {name.lower(): getattr(models, name) for name in models.__all__}
    if (kind := kinds.get(request.name.replace("_", "").lower())) is None:
        raise ExportError(f"anomalib has no model {request.name}{hint(request.name, models.__all__)}")
    serialization = require("anomalib.utils.serialization", "anomalib>=2.7", "an anomalib model")
    with serialization.anomalib_safe_globals(kind.checkpoint_safe_globals()):
        content = request.checkpoint.content()
    if not isinstance(content, dict) or "state_dict" not in content:
        raise ExportError(f"{request.checkpoint.path} is not a model.ckpt that anomalib's Engine saved")

    parameters = inspect.signature(kind).parameters
    settings = {key: value for key, value in content.get("hyper_parameters", {}).items() if key in parameters}
    if "pre_trained" in parameters:
        settings["pre_trained"] = False  # the checkpoint holds the backbone too
    with explained(f"{request.checkpoint.path} does not fit {kind.__name__}", "Check the model's name"):
        module = kind(**(settings | request.settings))
        module.on_load_checkpoint(content)
        module.load_state_dict(content["state_dict"])
    if "anomalib_pre_processor_config" not in content and module.pre_processor and not request.refits:
        request.notes.append("the checkpoint does not hold its preprocessing, so this is the default. See --size")
    return module


def load(request: Request) -> Source:
    module = _module(request)
    # This is the transform of Engine.fit and Engine.predict. The module's own forward drops its antialiasing.
    transform = module.pre_processor.transform if module.pre_processor else None
    steps = getattr(transform, "transforms", [transform] if transform else [])
    if request.refits:
        pipeline = pipelines.Pipeline({"color": "rgb", "resize": "torch-bilinear"} | pipelines.normalisation(steps), [])
    else:
        pipeline = pipelines.read(steps, "torch")

    post = module.post_processor
    output = {}
    if post and post.enable_normalization and torch.isfinite(post.image_max):
        output["threshold"] = round(float(post.normalized_pixel_threshold), 6)
    else:
        request.notes.append("the model's scores are not normalised, so output.threshold is in their own units")
    to_tensor = require("torchvision.transforms.functional", "torchvision", "an anomalib model").to_tensor
    recipe = {"task": "anomaly", "input": pipeline.input, "output": output}
    return Source(Scorer(module, pipeline.crop), recipe, pipeline.transform(to_tensor))
