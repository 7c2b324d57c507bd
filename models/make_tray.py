"""Trains the finder and the grader of the example pipeline on synthetic parts, and writes them to tray/."""

import json
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

import parts
from make_demo import HEIGHT, HELD_OUT_SEED, SAMPLE_SEED, TRAINING_SEED, WIDTH, block, drop_debug_records

TRAY_WIDTH, TRAY_HEIGHT, SLOTS = 1632, 432, 3
FINDER_SIZE, FINDER_STRIDE = (208, 56), 8
GRADER_SIZE = (128, 96)
GRADES = ["good", "pitted", "scratched"]

Box = tuple[int, int, int, int]


def _recipe(task: str, size: tuple[int, int], labels: list[str], output: dict[str, object]) -> str:
    fit = {"width": size[0], "height": size[1], "color": "gray", "fit": "stretch", "resize": "opencv-area"}
    return json.dumps({"format": 1, "task": task, "input": fit, "output": output, "labels": labels}, indent=2)


def lay_out(rng: np.random.Generator, slots: list[parts.Part | None]) -> tuple[parts.Bytes, list[Box]]:
    """A tray with a part in some of its slots, and each part's left, top, right and bottom."""
    tray = rng.uniform(25, 55) + 2 * rng.standard_normal((TRAY_HEIGHT, TRAY_WIDTH), dtype=np.float32)
    boxes = []
    for slot, part in enumerate(slots):
        if part is None:
            continue
        left = slot * TRAY_WIDTH // SLOTS + int(rng.integers(TRAY_WIDTH // SLOTS - WIDTH))
        top = int(rng.integers(TRAY_HEIGHT - HEIGHT))
        place = tray[top : top + HEIGHT, left : left + WIDTH]
        np.copyto(place, part.image, where=cv2.dilate(part.body, np.ones((3, 3), np.uint8)) > 0)
        x, y, width, height = cv2.boundingRect(part.body)
        boxes.append((left + x, top + y, left + x + width, top + y + height))
    return np.round(tray).astype(np.uint8), boxes


class Finder(nn.Module):
    """Gives a box and a score for each cell, in YOLOv8's layout."""

    def __init__(self) -> None:
        super().__init__()
        self.stride = float(FINDER_STRIDE)
        self.body = nn.Sequential(
            block(1, 8, 2), block(8, 16, 2), block(16, 24, 2), block(24, 24), block(24, 24, 1, 2), nn.Conv2d(24, 5, 1)
        )
        rows, columns = (torch.arange(side // FINDER_STRIDE) + 0.5 for side in FINDER_SIZE[::-1])
        self.cells = nn.Buffer(torch.stack(torch.meshgrid(columns, rows, indexing="xy")).flatten(1))

    def forward(self, image: Tensor) -> Tensor:
        raw = self.body(image).flatten(2)
        centres, sizes = (self.cells + raw[:, :2]) * self.stride, (6 + raw[:, 2:4]) * self.stride
        return torch.cat([centres, sizes, raw[:, 4:].sigmoid()], dim=1)


def _grader() -> nn.Module:
    layers = [block(1, 8, 2), block(8, 16, 2), block(16, 16, 2), nn.AdaptiveMaxPool2d(1), nn.Flatten()]
    return nn.Sequential(*layers, nn.Linear(16, len(GRADES)))


def _as_input(images: list[parts.Bytes], size: tuple[int, int]) -> Tensor:
    small = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images]
    return torch.from_numpy(np.stack(small))[:, None] / 255


def _draw_parts(rng: np.random.Generator, count: int) -> tuple[list[parts.Part], Tensor]:
    grades = np.arange(count) % len(GRADES)
    defects = [(rng.integers(1, 4) * (grade == 2), rng.integers(grade == 1, 6) * (grade > 0)) for grade in grades]
    return [parts.draw(rng, WIDTH, HEIGHT, int(a), int(b)) for a, b in defects], torch.from_numpy(grades)


def _masks(drawn: list[parts.Part]) -> Tensor:
    """What the grader is shown: the defects of each part, cut to its box and a margin."""
    cuts = []
    for part in drawn:
        x, y, width, height = cv2.boundingRect(part.body)
        cuts.append(np.pad((part.truth[y : y + height, x : x + width] > 0).astype(np.uint8) * 255, 16))
    return _as_input(cuts, GRADER_SIZE)


def _trays(rng: np.random.Generator, drawn: list[parts.Part], count: int, cells: Tensor) -> tuple[Tensor, Tensor]:
    """Their inputs, and what the finder should give: each part, from the cells near its centre."""
    images, wanted = [], torch.zeros(count, 5, cells.shape[1])
    scale = torch.tensor([FINDER_SIZE[0] / TRAY_WIDTH, FINDER_SIZE[1] / TRAY_HEIGHT])
    for index in range(count):
        image, boxes = lay_out(
            rng, [drawn[rng.integers(len(drawn))] if rng.random() < 0.7 else None for _ in range(SLOTS)]
        )
        images.append(_as_input([image], FINDER_SIZE))
        for box in boxes:
            low, high = torch.tensor(box).view(2, 2) * scale
            near = (cells - (low + high)[:, None] / 2 / FINDER_STRIDE).abs().amax(0) < 1
            wanted[index, :, near] = torch.cat([(low + high) / 2, high - low, torch.ones(1)])[:, None]
    return torch.cat(images), wanted


def _box_error(found: Tensor, wanted: Tensor) -> Tensor:
    return ((found[:, :4] - wanted[:, :4]).abs().mean(1) * wanted[:, 4]).sum() / wanted[:, 4].sum()


def _finder_loss(found: Tensor, wanted: Tensor) -> Tensor:
    return 5 * functional.binary_cross_entropy(found[:, 4], wanted[:, 4]) + _box_error(found, wanted) / 4


def _train(model: nn.Module, inputs: Tensor, wanted: Tensor, loss: Callable[[Tensor, Tensor], Tensor]) -> None:
    steps = 700
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-2, total_steps=steps)
    for _ in range(steps):
        chosen = torch.randint(len(inputs), (24,))
        optimiser.zero_grad()
        torch.autograd.backward(loss(model(inputs[chosen]), wanted[chosen]))
        optimiser.step()
        schedule.step()
    model.eval()


def _save(model: nn.Module, path: Path, recipe: str) -> None:
    torch.jit.save(torch.jit.script(model), path, _extra_files={"sconce.json": recipe})
    drop_debug_records(path)


def main() -> None:
    folder = Path(__file__).parent / "tray"
    torch.manual_seed(TRAINING_SEED)
    finder, grader = Finder(), _grader()
    rng = np.random.default_rng(TRAINING_SEED)
    drawn, grades = _draw_parts(rng, 300)
    _train(finder, *_trays(rng, drawn, 400, finder.cells), _finder_loss)
    masks = _masks(drawn)
    _train(grader, torch.cat([masks, masks.flip(2), masks.flip(3)]), grades.repeat(3), functional.cross_entropy)

    rng = np.random.default_rng(HELD_OUT_SEED)
    drawn, grades = _draw_parts(rng, 60)
    trays, wanted = _trays(rng, drawn, 50, finder.cells)
    with torch.no_grad():
        error = _box_error(finder(trays), wanted) * TRAY_WIDTH / FINDER_SIZE[0]
        right = int((grader(_masks(drawn)).argmax(1) == grades).sum())
    print(f"held out: boxes are {error:.1f} pixels off on average, and {right} of {len(drawn)} grades are right")

    _save(
        finder,
        folder / "finder.pt",
        _recipe("detect", FINDER_SIZE, ["part"], {"layout": "yolov8", "threshold": 0.5, "iou": 0.3}),
    )
    _save(grader, folder / "grader.pt", _recipe("classify", GRADER_SIZE, GRADES, {"top": 1}))
    rng = np.random.default_rng(SAMPLE_SEED)
    tray, _ = lay_out(rng, [parts.draw(rng, WIDTH, HEIGHT, *defects) for defects in [(2, 1), (0, 0), (0, 3)]])
    Image.fromarray(tray).save(folder / "tray.png", optimize=True)


if __name__ == "__main__":
    main()
