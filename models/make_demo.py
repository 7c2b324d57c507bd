"""Trains the demo segmenter on synthetic parts, and writes demo.pt and samples/ beside this file."""

import json
import zipfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

import parts

TRAINING_SEED, HELD_OUT_SEED, SAMPLE_SEED = 1, 2, 3
WIDTH, HEIGHT = 512, 384
MEAN, STD = 0.5, 0.25
STEPS, BATCH, CROP = 2500, 16, 96

# An output pixel depends on a square of this side, and on nothing further from it than the reach.
RECEPTIVE_FIELD, REACH = 39, 22

# The name of each sample, and its numbers of scratches and pits.
SAMPLES = {"good": (0, 0), "pitted": (0, 4), "scratched": (2, 0), "scratched-and-pitted": (2, 3)}

RECIPE = {
    "format": 1,
    "task": "segment",
    "input": {"color": "gray", "fit": "none", "width": WIDTH, "height": HEIGHT, "mean": [MEAN], "std": [STD]},
    "labels": parts.LABELS,
}


def block(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Segmenter(nn.Module):
    """A two-level U-Net of stride 4 that takes any size and gives logits at that size."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(block(1, 16, stride=2), block(16, 16))
        self.coarse = nn.Sequential(block(16, 32, stride=2), block(32, 32), block(32, 16, dilation=2))
        self.merge = block(32, 16)
        self.head = nn.Sequential(nn.Conv2d(16, 4 * len(parts.LABELS), 1), nn.PixelShuffle(2))

    def forward(self, image: Tensor) -> Tensor:
        height, width = image.shape[2], image.shape[3]
        fine = self.fine(functional.pad(image, [0, -width % 4, 0, -height % 4], mode="replicate"))
        coarse = functional.interpolate(self.coarse(fine), scale_factor=2.0, mode="nearest")
        logits: Tensor = self.head(self.merge(torch.cat([fine, coarse], dim=1)))
        return logits[:, :, :height, :width]


def _draw_set(seed: int, count: int) -> tuple[Tensor, Tensor]:
    rng = np.random.default_rng(seed)
    drawn = [parts.draw(rng, WIDTH, HEIGHT, int(rng.integers(9)), int(rng.integers(20))) for _ in range(count)]
    images = torch.from_numpy(np.stack([part.image for part in drawn]))
    return (images[:, None] / 255 - MEAN) / STD, torch.from_numpy(np.stack([part.truth for part in drawn]))


def _loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy plus Dice, without which the rare defect pixels count for too little."""
    found = logits.softmax(1)[:, 1:]
    wanted = torch.stack([truth == parts.SCRATCH, truth == parts.PIT], dim=1)
    dice = (2 * (found * wanted).sum((0, 2, 3)) + 1) / ((found + wanted).sum((0, 2, 3)) + 1)
    return functional.cross_entropy(logits, truth) + 1 - dice.mean()


def train() -> Segmenter:
    torch.manual_seed(TRAINING_SEED)
    rng = np.random.default_rng(TRAINING_SEED)
    images, truths = _draw_set(TRAINING_SEED, 400)
    model = Segmenter()
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=STEPS)
    for step in range(STEPS):
        crops = rng.integers([len(images), HEIGHT - CROP + 1, WIDTH - CROP + 1], size=(BATCH, 3))
        batch = torch.stack([images[i, :, y : y + CROP, x : x + CROP] for i, y, x in crops])
        truth = torch.stack([truths[i, y : y + CROP, x : x + CROP] for i, y, x in crops])
        loss = _loss(model(batch), truth.long())
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
        if step % 250 == 0:
            print(f"step {step}: loss {loss.item():.4f}", flush=True)
    return model.eval()


def report(model: Segmenter) -> None:
    images, truths = _draw_set(HELD_OUT_SEED, 50)
    with torch.no_grad():
        found = torch.cat([model(image[None]).argmax(1) for image in images])
    for index, label in enumerate(parts.LABELS):
        both, either = (found == index) & (truths == index), (found == index) | (truths == index)
        print(f"held-out IoU, {label}: {both.sum() / either.sum():.3f}")


def drop_debug_records(path: Path) -> None:
    """They hold the paths of the machine that scripted the model."""
    with zipfile.ZipFile(path) as archive:
        records = {name: archive.read(name) for name in archive.namelist() if not name.endswith(".debug_pkl")}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in records.items():
            archive.writestr(zipfile.ZipInfo(name), content)


def main() -> None:
    folder = Path(__file__).parent
    model = train()
    report(model)
    script = torch.jit.script(model)
    torch.jit.save(script, folder / "demo.pt", _extra_files={"sconce.json": json.dumps(RECIPE, indent=2)})
    drop_debug_records(folder / "demo.pt")
    (folder / "samples").mkdir(exist_ok=True)
    rng = np.random.default_rng(SAMPLE_SEED)
    for name, (scratches, pits) in SAMPLES.items():
        Image.fromarray(parts.draw(rng, WIDTH, HEIGHT, scratches, pits).image).save(folder / "samples" / f"{name}.png")


if __name__ == "__main__":
    main()
