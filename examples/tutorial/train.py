"""Trains a small U-Net on part of a folder of images, exports it, and sets the rest aside. See docs/tutorial.md.

DATA holds images/CLASS/NAME.jpg, and masks/CLASS/NAME.png for those that have a defect.
"""

import argparse
import re
import shutil
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from sconce_export import export

BATCH, CROP = 12, 64

# The exposure varies, so each image is scaled by its own mean and deviation.
RECIPE = {
    "task": "segment",
    "input": {"color": "gray", "fit": "none", "scale": "z-score"},
    "labels": ["defect"],
}


def block(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


class UNet(nn.Module):
    """Three levels, any size, and one channel of logits."""

    def __init__(self) -> None:
        super().__init__()
        self.down1 = block(1, 8)
        self.down2 = nn.Sequential(block(8, 16, stride=2), block(16, 16))
        self.down3 = nn.Sequential(block(16, 32, stride=2), block(32, 32), block(32, 16))
        self.up2 = block(32, 8)
        self.up1 = nn.Sequential(block(16, 8), nn.Conv2d(8, 1, 1))

    def forward(self, image: Tensor) -> Tensor:
        fine = self.down1(image)
        middle = self.down2(fine)
        coarse = self.down3(middle)
        middle = self.up2(torch.cat([middle, functional.interpolate(coarse, middle.shape[2:])], dim=1))
        logits: Tensor = self.up1(torch.cat([fine, functional.interpolate(middle, fine.shape[2:])], dim=1))
        return logits


def split(images: Path) -> tuple[list[Path], list[Path]]:
    """Every other part of each class is held out, with all of its pictures.

    A tile was photographed under several lights, and those pictures have nearby numbers. If some were trained on and
    others held out, the figures would flatter the model.
    """
    halves: tuple[list[Path], list[Path]] = ([], [])
    for folder in sorted(path for path in images.iterdir() if path.is_dir()):
        part, last = -1, -1000
        for number, file in sorted((int(re.findall(r"\d+", file.stem)[-1]), file) for file in folder.glob("*.jpg")):
            part, last = part + (number - last > 150), number
            halves[part % 2].append(file.relative_to(images))
    return halves


def load(data: Path, name: Path) -> Tensor:
    """The image and its mask, as two channels."""
    pixels = np.asarray(Image.open(data / "images" / name).convert("L"), dtype=np.float32)
    mask = data / "masks" / name.with_suffix(".png")
    truth = np.asarray(Image.open(mask).convert("L")) > 127 if mask.exists() else np.zeros_like(pixels)
    return torch.from_numpy(np.stack([(pixels - pixels.mean()) / pixels.std(), truth], dtype=np.float32))


def crop(rng: np.random.Generator, sample: Tensor, around_defect: bool) -> Tensor:
    spots = sample[1].nonzero() if around_defect else torch.ones_like(sample[1]).nonzero()
    corner = spots[int(rng.integers(len(spots)))].numpy() - rng.integers(4, CROP - 4, size=2)
    top, left = np.clip(corner, 0, np.array(sample.shape[1:]) - CROP)
    piece = sample[:, top : top + CROP, left : left + CROP].flip([axis for axis in (1, 2) if rng.random() < 0.5])
    return torch.stack([piece[0] * rng.uniform(0.6, 1.5) + rng.uniform(-0.5, 0.5), piece[1]])


def train(samples: list[Tensor], steps: int) -> UNet:
    torch.manual_seed(1)
    rng = np.random.default_rng(1)
    defective = [sample for sample in samples if sample[1].any()]
    model = UNet()
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=steps)
    for step in range(steps):
        pools = [defective if index % 2 else samples for index in range(BATCH)]
        batch = torch.stack([crop(rng, pool[rng.integers(len(pool))], pool is defective) for pool in pools])
        logits, truth = model(batch[:, :1]), batch[:, 1:]
        dice = (2 * (logits.sigmoid() * truth).sum() + 1) / ((logits.sigmoid() + truth).sum() + 1)
        loss = functional.binary_cross_entropy_with_logits(logits, truth) + 1 - dice
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
        if step % 100 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    return model.eval()


def set_aside(data: Path, names: list[Path], folder: Path) -> None:
    for name in names:
        for file in (Path("images", name), Path("masks", name.with_suffix(".png"))):
            if (data / file).exists():
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(data / file, folder / file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path, help="gets tiles.pt, and held-out/ with images/ and masks/")
    parser.add_argument("--steps", type=int, default=800)
    arguments = parser.parse_args()
    if not any(arguments.data.glob("masks/*/*.png")):
        parser.error(f"{arguments.data} has no masks/CLASS/NAME.png")

    training, held_out = split(arguments.data / "images")
    print(f"training on {len(training)} images, and holding out {len(held_out)}")
    set_aside(arguments.data, held_out, arguments.out / "held-out")
    model = train([load(arguments.data, name) for name in training], arguments.steps)
    export(model, arguments.out / "tiles.pt", RECIPE)


if __name__ == "__main__":
    main()
