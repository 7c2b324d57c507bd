"""ResNet-18 on real photographs, beside timm's own pipeline."""

import json
import math

import pytest
import timm
import torch
from PIL import Image

import reference
from command import rows, sconce


@pytest.mark.parametrize("weights", ["seeded", pytest.param("pretrained", marks=pytest.mark.pretrained)])
def test_the_top_five_are_timms(device, data, tmp_path, monkeypatch, weights):
    module = timm.create_model("resnet18.a1_in1k", pretrained=weights == "pretrained").eval()
    config = timm.data.resolve_model_data_config(module)
    side = config["input_size"][1]
    given = {
        "fit": "crop",
        "short_side": math.floor(side / config["crop_pct"]),
        "resize": f"pillow-{config['interpolation']}",
    }
    recipe = reference.recipe("classify", width=side, height=side, mean=config["mean"], std=config["std"], **given)
    (tmp_path / "resnet18.sconce.json").write_text(json.dumps(recipe))
    model = reference.save(module, tmp_path / "resnet18.pt")

    monkeypatch.setenv("SCONCE_CHECK_MEMORY", str(int(device != "cpu")))
    found = rows(sconce("run", model, data / "photos", "--device", device.split("-")[0]).stdout)
    assert len(found) == len(list((data / "photos").iterdir())) > 0
    transform, largest = timm.data.create_transform(**config), 0
    for row in found:
        with torch.no_grad():
            best = module(transform(Image.open(row["file"]).convert("RGB"))[None]).softmax(1)[0].topk(5)
        assert [item["id"] for item in row["classes"]] == best.indices.tolist(), row["file"]
        largest = max(largest, (torch.tensor([item["score"] for item in row["classes"]]) - best.values).abs().max())
    print(f"{len(found)} photographs on {device}: the largest difference in a score is {largest:.1e}")
    assert largest <= 1e-4
