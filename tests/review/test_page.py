"""The pages of report and eval, in a browser."""

import io
import shutil

import numpy as np
import pytest
import torch
from made_up import failed, item, ranked, row, save, write_run
from PIL import Image
from scipy import ndimage

import reference
from command import DEMO, SAMPLES, sconce

LOADED = "e.complete && e.naturalWidth > 0"


def names(browser):
    return browser.each(".card .name")


def totals(browser):
    return dict(
        browser.each("#totals button", "[e.querySelector('.tag').textContent, e.querySelector('b').textContent]")
    )


def pixels_of(browser, selector):
    """What the screen shows of the first such element."""
    box = browser.each(selector, "e.getBoundingClientRect().toJSON()")[0]
    screen = Image.open(io.BytesIO(browser.screenshot())).convert("RGB")
    return screen.crop([round(box[side]) for side in ("left", "top", "right", "bottom")])


def coloured(image):
    return np.ptp(np.asarray(image), axis=2) > 40


@pytest.fixture(scope="module")
def copied(tmp_path_factory):
    """A report of files that a browser cannot show, made without --overlays, and taken to where its inputs are not."""
    folder = tmp_path_factory.mktemp("copied")
    pitted = np.asarray(Image.open(SAMPLES / "pitted.png"))
    save(folder / "images/pitted.tif", pitted.astype(np.uint16) * 257)
    save(folder / "images/good.pgm", Image.open(SAMPLES / "good.png"))
    save(folder / "images/cut.png", b"\x89PNG")
    sconce("run", DEMO, "images", "--out", "out", cwd=folder, status=1)
    sconce("report", folder / "out")
    shutil.rmtree(folder / "images")
    (folder / "另一台 #2").mkdir()
    return (folder / "out").rename(folder / "另一台 #2/out")


def test_a_copied_report_shows_its_images_and_toggles_their_overlay(browser, copied):
    sconce("report", copied)  # there, it must keep the pictures that it cannot make again
    browser.open(copied / "report.html")
    assert names(browser) == ["cut.png", "pitted.tif", "good.pgm"]
    assert totals(browser) == {"Images": "3", "Did not run": "1", "With findings": "1", "Nothing found": "1"}
    browser.until(".card .photo", LOADED, count=2)
    assert "cut.png" in browser.each(".card .well p")[0]

    browser.click(".card:nth-child(2)")
    browser.until("#stage img", LOADED, count=2)
    assert browser.each("#details .tag").count("pit") == 4
    mask = np.asarray(Image.open(copied / "masks/pitted.tif.png"))
    assert coloured(pixels_of(browser, "#stage .frame").resize((512, 384)))[mask > 0].mean() > 0.8
    browser.press("o")
    plain = pixels_of(browser, "#stage .frame").resize((512, 384))
    assert not coloured(plain).any()
    assert np.corrcoef(np.ravel(plain.convert("L")), np.ravel(Image.open(SAMPLES / "pitted.png")))[0, 1] > 0.98
    browser.press("ArrowRight")
    browser.until("#viewer-name", "e.textContent == 'good.pgm'")


def test_a_large_12_bit_image_is_shrunk_and_brightened(tmp_path):
    levels = np.tile(np.linspace(0, 4095, 3001).astype(np.uint16), (30, 1))
    save(tmp_path / "elsewhere/a.png", levels)
    save(tmp_path / "elsewhere/b.png", np.full((48, 64, 3), (200, 100, 0), np.uint8))
    out = write_run(tmp_path / "out", "raw", [], [row("a.png", 3001, 30), row("b.png")])
    assert "give --images DIR" in sconce("report", out).stderr
    sconce("report", out, "--images", tmp_path / "elsewhere")
    ramp, orange = sorted((np.asarray(Image.open(file)) for file in out.glob("report/pictures/*.jpg")), key=len)
    np.testing.assert_allclose(ramp[5, :, 0], np.linspace(0, 255, 1001), atol=2)
    np.testing.assert_allclose(orange[9, 9], (200, 100, 0), atol=3)


def test_floats_are_stretched_over_their_finite_range(tmp_path):
    levels = np.tile(np.linspace(-0.002, 0.003, 64, dtype=np.float32), (48, 1))
    levels[40:] = np.nan
    save(tmp_path / "images/a.tif", levels)
    sconce("report", write_run(tmp_path / "out", "raw", [], [row("a.tif")]))
    (copy,) = tmp_path.glob("out/report/pictures/*.jpg")
    np.testing.assert_allclose(np.asarray(Image.open(copy))[5, :, 0], np.linspace(0, 255, 64), atol=2)


def test_a_heat_map_glows_where_it_is_hot(tmp_path):
    model = reference.save(torch.nn.Identity(), tmp_path / "bright.pt", reference.recipe("anomaly", color="gray"))
    spot = np.zeros((48, 64), np.uint8)
    save(tmp_path / "test/good/a.png", spot)
    spot[10:20, 30:50] = 255
    save(tmp_path / "test/hot/a.png", spot)
    save(tmp_path / "ground_truth/hot/a_mask.png", spot)
    assert "Mean IoU 1.000" in sconce("eval", model, tmp_path / "test", "--out", tmp_path / "out").stdout
    (layer,), (edge,) = (tmp_path.glob(f"out/{folder}/*.png") for folder in ("report/pictures", "eval/truth"))
    np.testing.assert_array_equal(np.asarray(Image.open(layer))[..., 3] > 0, spot > 0)
    np.testing.assert_array_equal(np.asarray(Image.open(edge))[..., 3] > 0, ndimage.binary_dilation(spot) ^ (spot > 0))


def test_without_a_copy_the_input_or_its_overlay_is_shown(browser, tmp_path):
    grey = np.zeros((48, 64), np.uint8)
    for name in ("images/a #1?%20.png", "images/b.tif", "images/c.tif", "out/overlays/b.tif.png"):
        save(tmp_path / name, grey)
    region = item(["pit"], 0, 0.9, (1, 2, 9, 9)) | {"contour": [[1, 2], [10, 2], [10, 11]]}
    rows = [row("a #1?%20.png", regions=[region]), row("b.tif", overlay="overlays/b.tif.png"), row("c.tif")]
    sconce("report", write_run(tmp_path / "out", "raw", [], rows), "--pictures", 0)
    browser.open(tmp_path / "out/report.html")
    browser.until(".card .photo", LOADED, count=2)
    assert browser.each(".card polygon", "e.getAttribute('points')") == ["1 2 10 2 10 11"]
    assert "--pictures" in browser.each(".card .well p")[0]

    browser.open(shutil.copy(tmp_path / "out/report.html", tmp_path / "alone.html"))
    browser.until(".card .well p", "e.textContent.includes('needs its folder')", count=3)


def test_names_and_labels_stay_text(browser, tmp_path):
    texts = ["</script><b id=made>x</b>", "<!--<script>", "\"'><i id=made>&amp;\\", "/*DATA*/ ${1} \u2028 划痕"]
    rows = [
        row(
            text,
            boxes=[item(texts, i, 0.5, (1, 1, 9, 9))],
            verdict="fail",
            reasons=[{"rule": text, "text": text}],
            overlay=text,
        )
        for i, text in enumerate(texts)
    ]
    out = write_run(tmp_path / "<u id=made>", "detect", texts, [*rows, failed("<s id=made>")])
    sconce("report", out, "--pictures", 0)
    browser.open(out / "report.html")
    assert names(browser) == ["<s id=made>", *sorted(texts)]
    assert set(browser.each("#label option")) == {"Any label", *texts}
    browser.click(".card")
    for text in sorted(texts):
        browser.until("#viewer[open]")
        browser.press("ArrowRight")
        browser.until("#viewer-name", f"e.textContent == {text!r}")
        assert browser.each("#details .reason") == [f"{text}: {text}"]
        assert browser.each("#made") == []


def test_100_000_rows_are_filtered_with_one_page_in_the_document(browser, tmp_path):
    labels = ["pit", "scratch"]
    rows = [row(f"{i:06}.png", boxes=[], verdict="pass", timings_ms={"network": 2 + i % 3}) for i in range(100_000)]
    for i in range(0, 100_000, 100):
        rows[i] |= {"boxes": [item(labels, int(i % 400 == 0), 0.3 + i / 200_000, (1, 1, 9, 9))], "verdict": "fail"}
    rows[77] = failed("000077.png")
    rows[88]["timings_ms"] = {"upload": 100, "network": 800}
    sconce("report", write_run(tmp_path / "out", "detect", labels, rows), "--pictures", 0)

    browser.open(tmp_path / "out/report.html")
    assert totals(browser) == {"Images": "100,000", "Did not run": "1", "Fail": "1,000", "Pass": "98,999"}
    assert names(browser)[:3] == ["000077.png", "099900.png", "099800.png"]
    browser.until("#histograms .bin", count=4)
    assert browser.each(
        "#histograms .chart", "[...e.querySelectorAll('.bin')].reduce((n, bin) => n + +bin.dataset.count, 0)"
    ) == [1000, 99_999]
    assert browser.each("#latency b") == ["3", "4", "900"]
    browser.until(".card .well p", count=60)
    assert len(browser.each("*", "0")) < 2000
    assert len([sent for sent in browser.seen("Network.requestWillBeSent") if sent["type"] == "Script"]) == 1

    browser.click("#later")
    assert names(browser)[0] == "094000.png"
    browser.choose("#label", "scratch")
    assert browser.each("#matches") == ["250 of 100,000 images"]
    browser.type("#search", "0004")
    assert names(browser) == ["000400.png"]
    browser.click("#total-error")
    assert names(browser) == ["000077.png"]
    browser.click("#histograms .panel:last-child .bin:last-child")
    assert names(browser) == ["000088.png"]


def test_the_threshold_can_be_moved(browser, tmp_path):
    scores = {"good/a": 0.1, "good/b": 0.42, "crack/a": 0.37, "crack/b": 0.9}
    rows = [row(name, anomaly_score=score) for name, score in scores.items()]
    sconce("eval", write_run(tmp_path / "out", "anomaly", [], [*rows, failed("good/c")]), "--pictures", 0, status=1)
    browser.open(tmp_path / "out/eval.html")
    assert list(totals(browser).values()) == ["5", "1", "0", "1", "2", "1"]
    assert names(browser)[:2] == ["good/c", "good/b"]

    browser.type("#threshold", "0.9")
    assert totals(browser) == {
        "Images": "5",
        "Did not run": "1",
        "Escapes": "1",
        "False rejects": "0",
        "Caught": "1",
        "Good and passed": "2",
    }
    assert names(browser)[:2] == ["good/c", "crack/a"]
    browser.click("#curve", across=0.98)
    assert totals(browser)["Escapes"] == "2"
    browser.click("#thresholds tbody tr")
    assert totals(browser)["Escapes"] == "0"


def test_the_threshold_decides_whether_a_part_is_rejected_for_its_defect(browser, tmp_path):
    save(tmp_path / "labels/a.txt", "0 0.5 0.5 0.1 0.1")
    boxes = [item(["pit"], 0, 0.9, (0, 0, 8, 8)), item(["pit"], 0, 0.4, (28, 20, 8, 8))]
    out = write_run(tmp_path / "out", "detect", ["pit"], [row("a", boxes=boxes), row("b", boxes=[])])
    sconce("eval", out, "--yolo", tmp_path / "labels", "--pictures", 0, "--threshold", 0.5)
    browser.open(out / "eval.html")
    assert (totals(browser)["Rejected elsewhere"], totals(browser)["Caught"]) == ("1", "0")
    browser.type("#threshold", "0.3")
    assert (totals(browser).get("Rejected elsewhere"), totals(browser)["Caught"]) == (None, "1")


def test_a_part_of_the_wrong_class_is_still_caught(browser, tmp_path):
    labels = ["good", "pit", "crack"]
    scores = {"good/a": [1, 0, 0], "pit/a": [0, 1, 0], "crack/a": [0, 1, 0]}
    rows = [row(name, classes=ranked(labels, given)) for name, given in scores.items()]
    sconce("eval", write_run(tmp_path / "out", "classify", labels, rows), "--pictures", 0)
    browser.open(tmp_path / "out/eval.html")
    assert totals(browser)["Caught"] == "2"
    assert browser.each(".matrix td") == list("100010010")
    browser.choose("#outcome", "Wrong class")
    assert (names(browser), browser.each(".card .caption")) == (["crack/a"], ["crack, taken for pit"])
