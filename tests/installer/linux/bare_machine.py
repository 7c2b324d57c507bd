"""Runs commands as on a Linux machine that never built Sconce, in a mount namespace that ends with each command."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from driver import ROOT

# What a package may write to. The writes land in the test's folder, so the real system stays as it is.
PRIVATE = ("/opt", "/usr/bin", "/usr/share/doc", "/usr/share/pkgconfig", "/usr/lib/x86_64-linux-gnu/gstreamer-1.0")


class BareMachine:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.home.mkdir()
        self.libtorch = Path(os.environ["SCONCE_LIBTORCH"])
        self.hidden = [ROOT, Path(os.environ["SCONCE_CACHE"])]
        if not any(self.libtorch.is_relative_to(hidden) for hidden in self.hidden):
            self.hidden.insert(0, self.libtorch)
        assert not any(folder.is_relative_to(hidden) for hidden in self.hidden), "give pytest a --basetemp elsewhere"

        self.mounts = []
        for number, private in enumerate(PRIVATE):
            upper, work = folder / f"upper-{number}", folder / f"work-{number}"
            upper.mkdir()
            work.mkdir()
            options = f"lowerdir={private},upperdir={upper},workdir={work},userxattr"
            self.mounts.append(["-t", "overlay", "overlay", "-o", options, private])
        records = shutil.copytree("/var/lib/dpkg", folder / "dpkg", ignore=shutil.ignore_patterns("lock*", "Lock"))
        self.mounts.append(["--bind", records, "/var/lib/dpkg"])

    def lend(self, source, name):
        """Lets the machine read a file or folder at ~/name, though its real place is hidden."""
        place = self.home / name
        place.parent.mkdir(parents=True, exist_ok=True)
        place.mkdir() if source.is_dir() else place.touch()
        self.mounts.append(["--bind", "--read-only", source, place])
        return place

    def run(self, script):
        """Gives the output of a shell script, which must succeed."""
        mounts = [*self.mounts, *(["-t", "tmpfs", "hidden", hidden] for hidden in self.hidden)]
        lines = [shlex.join(["mount", *map(str, words)]) for words in mounts]
        environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": str(self.home), "LC_ALL": "C.UTF-8"}
        command = [
            "unshare",
            "--map-root-user",
            "--mount",
            "bash",
            "-euo",
            "pipefail",
            "-c",
            "\n".join([*lines, script]),
        ]
        run = subprocess.run(command, cwd=self.home, env=environment, capture_output=True, text=True, check=False)
        assert run.returncode == 0, (run.stdout + run.stderr)[-6000:]
        return run.stdout
