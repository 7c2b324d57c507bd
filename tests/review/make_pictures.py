"""Makes docs/report.png and docs/eval.png from synthetic parts.

PYTHONPATH=tests/harness:models python tests/review/make_pictures.py
"""

import io
import json
import tempfile
from pathlib import Path

import numpy as np
from browser import Browser
from made_up import save
from PIL import Image

import parts
from command import DEMO, sconce
from driver import ROOT

RULES = {"fail_if": [{"name": "scratch", "label": "scratch", "area": {"above": 30}}, {"name": "pit", "label": "pit"}]}


def draw_archive(folder):
    """The contrast and the noise vary more than the demo model has seen, so that it makes some mistakes."""
    rng = np.random.default_rng(4)
    for number in range(240):
        scratches, pits = rng.permutation([rng.integers(1, 4), rng.integers(3)]) if rng.random() < 0.3 else (0, 0)
        part = parts.draw(rng, 512, 384, scratches, pits)
        faded = 120 + (part.image - 120.0) * rng.uniform(0.55, 1.1)
        noisy = faded + rng.normal(0, rng.uniform(0, 11), faded.shape)
        name = f"line-{number % 2 + 1}/part-{number + 4100}.png"
        save(folder / "images" / name, noisy.clip(0, 255).astype(np.uint8))
        save(folder / "masks" / name, part.truth)


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        draw_archive(folder)
        save(folder / "rules.json", json.dumps(RULES))
        sconce("run", DEMO, "images", "--out", "night-shift", "--options", "rules=rules.json", cwd=folder)
        browser = Browser(folder / "profile")
        for page, height in (("report", 1046), ("eval", 676)):
            sconce(page, "night-shift", cwd=folder)
            browser.resize(1400, height, scale=1.5)
            browser.open(folder / f"night-shift/{page}.html")
            browser.until(".card img", "e.complete", count=20)
            Image.open(io.BytesIO(browser.screenshot())).save(ROOT / f"docs/{page}.png", optimize=True)
        browser.close()


if __name__ == "__main__":
    main()
