"""Clicks through the pages on a virtual screen, and leaves a picture of each in build/installer-pages."""

import contextlib
import subprocess
import time

import pytest

from driver import ROOT
from factory_pc import KEY, contents, wait_until
from wine import start

PICTURES = ROOT / "build" / "installer-pages"
WORDS = {
    "en": {"setup": "Setup", "doctor": "Running the doctor", "uninstall": "Uninstall"},
    "zh": {"setup": "安装", "doctor": "正在运行诊断程序", "uninstall": "卸载"},
}


def xdotool(*words):
    return subprocess.run(["xdotool", *words], capture_output=True, text=True, check=False).stdout.strip()


def windows():
    return xdotool("search", "--onlyvisible", "--name", "Sconce").split()


class Wizard:
    def __init__(self, name):
        self.name = name
        PICTURES.mkdir(parents=True, exist_ok=True)

    def window(self):
        """The uppermost."""
        return wait_until(windows)[-1]

    def title(self):
        return xdotool("getwindowname", self.window())

    def picture(self):
        command = ["import", "-silent", "-window", "root", "-trim", "+repage", "-strip", "png:-"]
        return subprocess.run(command, capture_output=True, check=True).stdout

    def leave(self, page, *keys):
        """Keeps a picture of the page once it is drawn, and presses the keys, by default Enter."""
        window, drawn = self.window(), None
        while drawn != (drawn := self.picture()):
            time.sleep(1.2)  # a whole blink of the caret
        (PICTURES / f"{self.name}-{page}.png").write_bytes(drawn)
        xdotool("windowfocus", "--sync", window, "sleep", "0.5", "key", "--delay", "300", *(keys or ["Return"]))
        time.sleep(1)

    def start_installing(self):
        for page in ("1-welcome", "2-components", "3-folder"):
            self.leave(page)


@contextlib.contextmanager
def wizard(name, *command, ends_with):
    with start(*command, stderr=subprocess.DEVNULL) as process:
        try:
            yield Wizard(name)
            assert process.wait(timeout=60) == ends_with
            wait_until(lambda: not windows())  # the uninstaller goes on in a copy of itself
        finally:
            process.kill()


@pytest.fixture(scope="module", autouse=True)
def _chinese_font(running_pc):
    names = ["宋体", "SimSun", "Microsoft YaHei", "MS Shell Dlg", "MS Shell Dlg 2"]
    replacements = "".join(f'"{name}"="WenQuanYi Micro Hei"\n' for name in names)
    running_pc.register(f"[HKCU\\Software\\Wine\\Fonts\\Replacements]\n{replacements}")


def ended(pc, times):
    wait_until(lambda: pc.log().count("exit code") + pc.log().count("退出代码") == times)
    time.sleep(1)


@pytest.mark.parametrize("language", WORDS)
def test_an_installation_an_upgrade_that_fails_and_the_removal(pc, packages, language):
    words = WORDS[language]
    with wizard(f"{language}-install", packages.working("0.0.1"), ends_with=0) as pages:
        pages.leave("0-language", "End" if language == "zh" else "Home", "Return")
        wait_until(lambda: words["setup"] in pages.title(), 30)
        pages.start_installing()
        ended(pc, 1)
        pages.leave("4-result")
    assert words["doctor"] in pc.log()
    assert "Inference works" in pc.log()

    before = contents(pc.root)
    with wizard(f"{language}-upgrade", packages.failing(), f"/LANG={language}", ends_with=11) as pages:
        pages.start_installing()
        ended(pc, 2)
        pages.leave("4-result")
    assert contents(pc.root) == before
    assert "c10.dll is damaged" in pc.log()

    with wizard(f"{language}-uninstall", pc.root / "uninstall-sconce.exe", ends_with=0) as pages:
        assert words["uninstall"] in pages.title()
        pages.leave("1-confirm")
        ended(pc, 3)
        pages.leave("2-done")
    assert (pc.root.exists(), pc.values(KEY)) == (False, None)


def test_a_file_in_use_can_be_closed_and_retried(line, packages, tmp_path):
    with wizard("en-in-use", packages.working("0.0.2"), "/LANG=en", ends_with=0) as pages:
        with line.host(tmp_path, "load", line.root / "bin" / "sconce.dll"):
            pages.start_installing()
            wait_until(lambda: len(windows()) == 2)
        pages.leave("4-retry")
        ended(line, 2)
        pages.leave("5-result")
    assert line.values(KEY)["Version"] == "0.0.2"
