"""Times sconce report and its page at 100,000 rows, beside 1,000.

PYTHONPATH=tests/harness python tests/review/page_speed.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from browser import Browser
from made_up import item, row, write_run

from command import sconce

LABELS = ["pit", "scratch"]
AFTER_PAINT = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now() - {}))))"
SEARCH = """(start => (search.value = '{}', search.oninput(), {}))(performance.now())"""


def made_up_row(rng, number):
    boxes = [item(LABELS, rng.integers(2), rng.random(), rng.integers(9, 999, 4)) for _ in range(rng.poisson(2))]
    timings = {"upload": 0.1, "preprocess": 0.2, "network": round(rng.gamma(20, 0.2), 3), "postprocess": 0.1}
    return row(f"line-{number % 4}/part-{number:07}.jpg", 1920, 1080, boxes=boxes, timings_ms=timings)


def main():
    rng = np.random.default_rng(1)
    print("   rows   write s   page MB   open ms   filter ms")
    with tempfile.TemporaryDirectory() as temporary:
        browser = Browser(Path(temporary, "profile"))
        for count in (1000, 100_000):
            out = write_run(Path(temporary, str(count)), "detect", LABELS, (made_up_row(rng, i) for i in range(count)))
            start = time.perf_counter()
            sconce("report", out, "--pictures", 0)
            written = time.perf_counter() - start
            opened = []
            for _ in range(5):
                browser.open(out / "report.html")
                opened.append(browser.value(AFTER_PAINT.format(0)))
            filtered = [browser.value(SEARCH.format(f"line-{i % 4}", AFTER_PAINT.format("start"))) for i in range(9)]
            size = (out / "report.html").stat().st_size / 1e6
            print(f"{count:7} {written:9.2f} {size:9.2f} {np.median(opened):9.0f} {np.median(filtered):11.0f}")
        browser.close()


if __name__ == "__main__":
    main()
