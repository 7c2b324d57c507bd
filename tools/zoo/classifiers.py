"""timm's ResNet-50 and ViT, with real weights."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor

from . import programs
from .case import Case, Prediction, Rounding, Workspace

# The parts of a name in Google's file, and timm's for them. The order matters.
VIT_NAMES = {
    "vit.embeddings.position_embeddings": "pos_embed",
    "vit.embeddings.patch_embeddings.projection": "patch_embed.proj",
    "vit.embeddings.": "",
    "vit.encoder.layer": "blocks",
    "vit.layernorm": "norm",
    "layernorm_before": "norm1",
    "layernorm_after": "norm2",
    "attention.output.dense": "attn.proj",
    "attention.attention": "attn",
    "intermediate.dense": "mlp.fc1",
    "output.dense": "mlp.fc2",
    "classifier": "head",
}


def classifier_case(weights: str, images: list[Path], model: Any, export: Callable[[str], Path]) -> Case:
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))  # type: ignore[attr-defined, no-untyped-call]

    def prepare(image: Path) -> Any:
        return transform(Image.open(image).convert("RGB"))[None]

    @torch.no_grad()
    def predict(image: Path, rounding: Rounding) -> Prediction:
        logits = copy.deepcopy(model).double()(prepare(image).double()) if rounding.fp64 else model(prepare(image))
        return Prediction.of_scores(rounding.moved(logits.softmax(1), rounding.score))

    def by_onnx_runtime(path: Path) -> Callable[[Path], Prediction]:
        network = programs.onnx_network(path)
        return lambda image: Prediction.of_scores(network(prepare(image))[0].softmax(1))

    return Case(weights, images, export, predict, by_onnx_runtime)


def resnet(space: Workspace) -> Case:
    name = "resnet50.a1_in1k"
    model = timm.create_model(name, pretrained=True).eval()
    return classifier_case("real", space.some(space.photos()), model, programs.exporter(space, "timm", name))


def _vit_weights() -> dict[str, Tensor]:
    weights = {}
    for name, tensor in load_file(hf_hub_download("google/vit-base-patch16-224", "model.safetensors")).items():
        for theirs, timms in VIT_NAMES.items():
            name = name.replace(theirs, timms)
        weights[name] = tensor
    for name in [name for name in weights if ".query." in name]:
        parts = [weights.pop(name.replace("query", part)) for part in ("query", "key", "value")]
        weights[name.replace("query", "qkv")] = torch.cat(parts)
    return weights


def vit(space: Workspace) -> Case:
    name, checkpoint = "vit_base_patch16_224", space.folder / "checkpoint.pth"
    torch.save(_vit_weights(), checkpoint)
    model = timm.create_model(name, checkpoint_path=checkpoint).eval()
    export = programs.exporter(space, "timm", name, "--checkpoint", checkpoint)
    return classifier_case("real", space.some(space.photos()), model, export)
