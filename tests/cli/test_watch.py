"""--watch, beside the ways in which cameras write files."""

import signal

import pytest

import archive
from archive import draw, rows_in, started, wait_for_rows


@pytest.mark.linux
@pytest.mark.linux
def test_each_file_runs_once_and_only_when_it_is_complete(tmp_path, bright):
    camera, out = tmp_path / "camera", tmp_path / "camera/out"
    draw(camera / "before.png", 1)
    draw(tmp_path / "slow.png", 2)
    draw(tmp_path / "sized.bmp", 3)
    slow, sized = (tmp_path / "slow.png").read_bytes(), (tmp_path / "sized.bmp").read_bytes()
    command = ["run", bright, camera, "--watch", "--out", out, "--settle", 0.1, "--resume"]
    with started(*command, "--patience", 600) as process:
        wait_for_rows(out, 1)
        (camera / "slow.png").write_bytes(slow[:50])
        (camera / "renamed.png.tmp").write_bytes(slow)
        with (camera / "sized.bmp").open("wb") as file:
            # It has its full size and decodes, but is still black.
            file.write(sized.replace(b"\xff\xff\xff\x00\x00", bytes(5)))
            file.flush()
            # Each of these has settled later than the three above.
            for count, name in enumerate(["new day/1.png", "new day/2.png"], 2):
                draw(camera / name, 4)
                wait_for_rows(out, count)
            assert [row["name"] for row in rows_in(out)] == ["before.png", "new day/1.png", "new day/2.png"]
            file.seek(0)
            file.write(sized)
        with (camera / "slow.png").open("ab") as file:
            file.write(slow[50:])
        (camera / "renamed.png.tmp").rename(camera / "renamed.png")
        draw(camera / "before.png", 5)
        wait_for_rows(out, 7)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert "7 ran and 0 failed" in process.stderr.read()
    areas = {"before.png": 1, "before.png~2": 5, "slow.png": 2, "renamed.png": 2, "sized.bmp": 3}
    archive.check_whole(out, areas | {"new day/1.png": 4, "new day/2.png": 4})

    draw(camera / "meanwhile.png", 6)
    (camera / "never finished.png").write_bytes(slow[:50])
    with started(*command, "--patience", 0.2) as process:
        wait_for_rows(out, 9)
        process.terminate()
        assert process.wait(60) == 1
    assert [(row["name"], row["status"]) for row in rows_in(out)[7:]] == [
        ("meanwhile.png", "ok"),
        ("never finished.png", "error"),
    ]
