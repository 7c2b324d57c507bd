"""What tests/cli cannot try from Linux: a Windows program that still holds a file, and Ctrl+C in a console."""

import contextlib
import fcntl
import os
import pty
import shutil
import subprocess
import termios

from command import DEMO, SAMPLES, eventually, rows
from wine import start


@contextlib.contextmanager
def in_a_console(*command):
    """Gives the process, and a descriptor that types into its console."""
    keyboard, terminal = pty.openpty()
    own = {"start_new_session": True, "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY)}
    with start(*command, stdin=terminal, stderr=terminal, **own) as process:
        try:
            yield process, keyboard
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)


def test_a_watched_file_waits_for_the_program_that_holds_it_and_ctrl_c_ends_the_watch(installation, tmp_path):
    programs, camera, out = installation.with_engine().bin(64), tmp_path / "相机", tmp_path / "结果"
    camera.mkdir()
    for name in ("1 held.png", "2 free.png"):
        shutil.copy(SAMPLES / "good.png", camera / name)

    def names(count):
        eventually(lambda: (out / "results.jsonl").read_text().count("\n") >= count)
        return [(row["name"], row["status"]) for row in rows((out / "results.jsonl").read_text())]

    holding = ["lock", camera / "1 held.png", "-", "wait", "-", "-"]
    with start(programs / "host.exe", *holding, stdin=subprocess.PIPE) as holder:
        assert holder.stdout.readline().startswith("ok")
        watching = ["run", DEMO, camera, "--watch", "--settle", 0.1, "--patience", 600, "--out", out]
        with in_a_console(programs / "sconce.exe", *watching) as (watcher, keyboard):
            assert names(1) == [("2 free.png", "ok")]
            holder.communicate("\n")
            assert names(2) == [("2 free.png", "ok"), ("1 held.png", "ok")]
            os.write(keyboard, b"\x03")
            assert watcher.wait(60) == 0
