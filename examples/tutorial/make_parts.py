"""Stands in for a camera: draws good parts to learn from, and new parts to inspect. See docs/tutorial.md."""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "models"))
import parts

WIDTH, HEIGHT = 320, 256
PIXEL_MM = 0.1
GOOD_PARTS = 20

# The numbers of scratches and pits.
NEW_PARTS = {"1-good": (0, 0), "2-good": (0, 0), "3-pit": (0, 1), "4-scratch": (1, 0), "5-scratch": (1, 0)}


def length_mm(truth: parts.Bytes) -> float:
    """The long side of the smallest rotated box around the defect's pixels."""
    points = np.argwhere(truth).astype(np.int32)
    return PIXEL_MM * (max(cv2.minAreaRect(points)[1]) + 1)


def save(part: parts.Part, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", part.image)[1].tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    rng = np.random.default_rng(1)
    product = parts.draw(rng, WIDTH, HEIGHT, 0, 0).body

    def draw(scratches: int, pits: int) -> parts.Part:
        """Each part lies a few pixels from the middle."""
        body = np.roll(product, rng.integers(-5, 6, 2).tolist(), axis=(0, 1))
        return parts.draw(rng, WIDTH, HEIGHT, scratches, pits, body)

    for number in range(GOOD_PARTS):
        save(draw(0, 0), folder / "good" / f"{number:02}.png")
    for name, (scratches, pits) in NEW_PARTS.items():
        part = draw(scratches, pits)
        save(part, folder / "new" / f"{name}.png")
        if part.truth.any():
            print(f"{name}.png has a defect of {length_mm(part.truth):.1f} mm")


if __name__ == "__main__":
    main()
