"""Each image's Dice and distances, the lesions that were found, and masks as medical data sets have them."""

import json

import numpy as np
import pytest
from made_up import item, judge, row, save, write_run
from PIL import Image
from scipy import ndimage
from sklearn import metrics

import archive
from command import sconce


def blobs(rng, classes=2):
    return ndimage.gaussian_filter(rng.normal(size=(classes, 48, 64)), (0, 4, 4)).argmax(axis=0).astype(np.uint8)


def segmented(folder, answers, labels=("vessel",), **fields):
    for name, answer in answers.items():
        save(folder / f"out/{name}.png", answer)
    rows = [row(name, mask=f"{name}.png", **fields) for name in answers]
    return write_run(folder / "out", "segment", list(labels), rows, inputs={"count": len(rows)})


def distances(truth, answer, spacing):
    edges = [mask ^ ndimage.binary_erosion(mask) for mask in (truth, answer)]
    both = [ndimage.distance_transform_edt(~to, sampling=spacing)[start] for start, to in (edges, edges[::-1])]
    return [max(map(np.max, both)), max(np.percentile(one, 95) for one in both), np.concatenate(both).mean()]


@pytest.mark.parametrize("pixel", [None, {"x": 0.3, "y": 0.7}])
def test_each_images_dice_and_distances_are_scipys(tmp_path, rng, pixel):
    truths, answers = ({f"{i}.png": blobs(rng, 3) for i in range(4)} for _ in range(2))
    answers["3.png"][:] = 0
    for name, truth in truths.items():
        save(tmp_path / "masks" / name, truth)
    found = judge(segmented(tmp_path, answers, ["background", "liver", "tumour"], pixel_size_mm=pixel))
    for image in found["images"][:3]:
        truth, answer = truths[image["name"]], answers[image["name"]]
        assert image["dice"] == pytest.approx(
            metrics.f1_score(truth.ravel(), answer.ravel(), labels=[1, 2], average="micro")
        )
        assert [one["id"] for one in image["classes"]] == [1, 2]
        for one in image["classes"]:
            expected = distances(truth == one["id"], answer == one["id"], pixel and (pixel["y"], pixel["x"]))
            assert [one["hausdorff"], one["hausdorff95"], one["surface_distance"]] == pytest.approx(expected)
    assert (found["images"][3]["dice"], "hausdorff" in found["images"][3]) == (0, False)
    means = found["image_means"]
    assert (means["images"], means["with_distance"], means["unit"]) == (4, 3, "mm" if pixel else "pixels")
    assert means["dice"] == pytest.approx(np.mean([image["dice"] for image in found["images"]]))


@pytest.mark.parametrize("least", [0, 0.3, 0.6])
def test_lesions_are_the_connected_regions(tmp_path, rng, least):
    field = ndimage.gaussian_filter(rng.normal(size=(48, 64)), 1.2)
    truth, answer = field > 0.25, field + rng.normal(0, 0.08, field.shape) > 0.28
    save(tmp_path / "masks/a.png", np.uint8(truth) * 255)
    found = judge(segmented(tmp_path, {"a.png": np.uint8(answer)}), "--overlap", least)["objects"]
    (lesions, count), (regions, seen) = (ndimage.label(mask, np.ones((3, 3))) for mask in (truth, answer))
    shares = ndimage.mean(answer, lesions, range(1, count + 1))
    assert (found["truth"], found["found"]) == (count, seen)
    assert found["covered"] == ((shares >= least) & (shares > 0)).sum()
    if least > 0.5:  # then no region can suit two lesions
        pairs = [(lesions == i + 1, regions == j + 1) for i in range(count) for j in range(seen)]
        assert found["matched"] == sum((a & b).sum() / (a | b).sum() >= least for a, b in pairs) > 3


def test_drives_gifs_are_paired_and_only_the_valid_area_is_judged(tmp_path, rng):
    valid = np.hypot(*(np.mgrid[:48, :64] - 28)) < 20
    truths, answers = {i: blobs(rng) for i in range(1, 5)}, {f"0{i}_test.tif": blobs(rng) for i in (1, 3)}
    for i, truth in truths.items():
        save(tmp_path / f"1st_manual/0{i}_manual1.gif", truth * 255)
        save(tmp_path / f"mask/0{i}_test_mask.gif", np.uint8(valid) * 255)
    flags = ["--masks", tmp_path / "1st_manual", "--valid-areas", tmp_path / "mask"]
    found = judge(segmented(tmp_path, answers), *flags)
    expected = [metrics.f1_score(truths[i][valid], answers[f"0{i}_test.tif"][valid]) for i in (1, 3)]
    assert [image["dice"] for image in found["images"]] == pytest.approx(expected)
    assert "01_manual1.gif is with 01_test.tif" in found["notes"][0]
    assert "defective" not in json.dumps(found)


@pytest.mark.parametrize(
    ("image", "mask", "flags"),
    [
        ("ISIC_00{}.jpg", "ISIC_00{}_segmentation.png", []),
        ("img00{}.png", "val/Mask_00{}.PNG", []),
        ("case{}/image.png", "case{}/label.png", []),
        ("1.2.840.{}", "1.2.840.{}.png", []),
        ("Image_0{}L.jpg", "Image_0{}L_2ndHO.png", ["--label-names", "*_2ndHO"]),
    ],
)
def test_masks_may_be_named_otherwise(tmp_path, rng, image, mask, flags):
    answers = {image.format(i): blobs(rng) for i in range(3)}
    for i, answer in enumerate(answers.values()):
        save(tmp_path / "masks" / mask.format(i), answer)
        if flags:
            save(tmp_path / "masks" / mask.format(i).replace("2nd", "1st"), 1 - answer)
    out = segmented(tmp_path, answers)
    assert judge(out, *flags, status=None)["image_means"]["dice"] == 1
    assert not flags or "--label-names" in sconce("eval", out, status=2).stderr


def test_numbers_that_differ_are_never_paired(tmp_path, rng):
    for i in (1, 2):
        save(tmp_path / f"masks/2024_0{i}.png", blobs(rng))
    out = segmented(tmp_path, {f"2023_0{i}.png": blobs(rng) for i in (1, 2)})
    assert "has no mask that is named as an image is" in sconce("eval", out, status=2).stderr


def test_colours_are_read_by_vocs_palette_a_gifs_own_or_cvats_list(tmp_path, rng):
    ids = blobs(rng, 3)
    out = segmented(tmp_path, {"a.png": ids}, ["background", "pit", "scratch"])
    colours = np.uint8([[0, 0, 0], [9, 200, 30], [250, 0, 70]])
    indexed = Image.fromarray(ids)
    indexed.putpalette(colours.tobytes())
    save(tmp_path / "gif/a.gif", indexed)
    save(tmp_path / "cvat/SegmentationClass/a.png", colours[ids])
    save(tmp_path / "cvat/labelmap.txt", "# label:color\nbackground:0,0,0::\nscratch:250,0,70::\npit:9,200,30::\n")
    edged = np.uint8([[0, 0, 0], [128, 0, 0], [0, 128, 0]])[ids]
    edged[:5] = 224, 224, 192
    save(tmp_path / "voc/a.png", edged)
    for flags in (["gif"], ["cvat/SegmentationClass"], ["voc", "--ignore-id", "#e0e0c0"]):
        assert judge(out, "--masks", *flags, cwd=tmp_path)["segmentation"]["accuracy"] == 1


def test_labels_are_checked_before_the_first_image_runs(tmp_path):
    model = archive.save_model(tmp_path / "bright.pt", labels=["dark", "bright"])
    for name, length in {"a": 5, "b": 9, "c": 20}.items():
        archive.draw(tmp_path / f"set/{name}.png", length)
    archive.draw(tmp_path / "set/a_mask.png", 15)
    archive.draw(tmp_path / "set/c_mask.png", 20)
    arguments = [model, tmp_path / "set", "--masks", tmp_path / "set", "--out", tmp_path / "out"]
    assert "for 1 image (b.png)" in sconce("eval", *arguments, "--unlabelled", "error", status=2).stderr
    assert not (tmp_path / "out").exists()

    run = sconce("eval", *arguments, "--json")
    assert run.stderr.index("for want of a mask: 1 image (b.png)") < run.stderr.index("3 ran")
    assert [image["dice"] for image in json.loads(run.stdout)["images"]] == [0.5, 0, 1]
    again = [tmp_path / "out", "--masks", tmp_path / "set"]
    assert [image["name"] for image in judge(*again, "--unlabelled", "skip")["images"]] == ["a.png", "c.png"]
    assert judge(*again, "--split", save(tmp_path / "val.txt", "c\r\n"))["image_means"]["dice"] == 1
    assert "lack 1 image" in sconce("eval", *again, "--split", save(tmp_path / "val.txt", "c\nd"), status=2).stderr


def measured(folder):
    """Good parts have regions that are 1 to 4 mm long, and cracked ones 3.5, 6 and 8."""

    def part(name, *lengths):
        sizes = [{"rotated_box": {"length": 10 * mm}, "mm": {"length": mm, "area": mm / 2}} for mm in lengths]
        return row(name, regions=[item(["", "crack"], 1, 0.9, (0, 0, 9, 9)) | size for size in sizes])

    rows = [part(f"good/{mm}", mm) for mm in (1, 2, 3, 4)] + [part("good/clean")]
    return write_run(folder / "out", "segment", ["crack"], [*rows, *(part(f"bad/{mm}", 0.5, mm) for mm in (3.5, 6, 8))])


@pytest.mark.parametrize(
    ("flags", "rule", "escapes", "false_rejects"),
    [
        (["length_mm"], {"at_least": 3.2}, 0, 1),
        (["length_mm", "--max-false-rejects", 19], {"at_least": 5}, 1, 0),
        (["length_mm", "--max-false-rejects", 60], {"at_least": 3.2}, 0, 1),
        (["length_um", "--max-escapes", 34], {"at_least": 5000}, 1, 0),
        (["length"], {"at_least": 33}, 0, 1),
        (["area_mm2", "--threshold", 1], {"at_least": 1}, 0, 3),
        (["count"], {"at_least": 2}, 0, 0),
        (["length_mm", "--below"], {"at_most": 0.75}, 0, 0),
    ],
)
def test_a_threshold_is_tuned_on_any_measure(tmp_path, flags, rule, escapes, false_rejects):
    found = judge(measured(tmp_path), "--by", *flags)["thresholds"]
    assert found["rule"] == {flags[0]: pytest.approx(rule, rel=0.07)}
    assert (found["chosen"]["escapes"], found["chosen"]["false_rejects"]) == (escapes, false_rejects)


def test_millimetres_need_a_pixel_size(tmp_path):
    rows = [row("good/a", boxes=[]), row("pit/a", boxes=[item(["pit"], 0, 0.7, (0, 0, 9, 9))])]
    out = write_run(tmp_path / "out", "detect", ["pit"], rows)
    assert "pit/a has none. Run it with --pixel-size" in sconce("eval", out, "--by", "width_mm", status=2).stderr
    assert "must be one of" in sconce("eval", out, "--by", "area_mm", status=2).stderr
