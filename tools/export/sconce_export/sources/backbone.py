"""A timm network's feature maps, which `sconce learn` makes an anomaly model from."""

from typing import Any

from torch import Tensor, nn

from ..errors import ExportError, explained, require
from . import Request, Source, from_timm, pipelines

SIDE = 256
STRIDES = (8, 16)  # PatchCore's: earlier layers know too little, and later ones only the classes of their training


class Features(nn.Module):
    """Gives each map as [N, C, H, W], under its layer's name."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network, self.names = network, list(network.feature_info.module_name())
        self.channels_last = str(getattr(network, "output_fmt", "")).endswith("NHWC")

    def forward(self, batch: Tensor) -> dict[str, Tensor]:
        maps = self.network(batch)
        return {
            name: maps[index].permute(0, 3, 1, 2) if self.channels_last else maps[index]
            for index, name in enumerate(self.names)
        }


def _indices(layers: list[dict[str, Any]], request: Request) -> list[int]:
    names = [layer["module"] for layer in layers]
    by_stride = {layer["reduction"]: layer["module"] for layer in layers}
    wanted = request.layers or [by_stride[stride] for stride in STRIDES if stride in by_stride]
    if missing := [name for name in wanted if name not in names]:
        raise ExportError(f"{request.name} has no layer {missing[0]}. It has {', '.join(names)}")
    if not wanted:
        raise ExportError(f"{request.name} has no layer at a stride of 8 or 16. Give --layers from {', '.join(names)}")
    return sorted(set(map(names.index, wanted)))


def load(request: Request) -> Source:
    timm = require("timm", "timm", "a backbone")
    whole = from_timm.model_for(timm, request)
    config = timm.data.resolve_model_data_config(whole)
    settings = request.settings | {"features_only": True}
    with explained(f"timm gives no feature maps for {request.name}"):
        layers = timm.create_model(request.name, **settings).feature_info.info
        settings |= {"pretrained_cfg_overlay": {"state_dict": whole.state_dict(), "custom_load": False}}
        network = timm.create_model(request.name, pretrained=True, out_indices=_indices(layers, request), **settings)
    height, width = config["input_size"][1:] if whole.pretrained_cfg.get("fixed_input_size") else (SIDE, SIDE)
    # This is the preprocessing of anomalib's PatchCore.
    transforms = require("torchvision.transforms", "torchvision", "a backbone")
    size = request.input.get("height", height), request.input.get("width", width)
    pipeline = pipelines.read([transforms.Resize(size), transforms.Normalize(config["mean"], config["std"])], "torch")
    if request.image_channels(request.settings.get("in_chans", config["input_size"][0])) == 1:
        pipeline.input["color"] = "gray"
    recipe = {"task": "raw", "input": pipeline.input}
    return Source(Features(network), recipe, pipeline.transform(transforms.ToTensor()), any_size=True)
