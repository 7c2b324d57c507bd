import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

import windows_setup
from cmake_build import Build
from factory_pc import FactoryPc
from windows_dotnet import WindowsFeed
from wine import BUILDS


def stand_in(script, program):
    subprocess.run(["makensis", "-V1", f"-DOUTPUT={program}", Path(__file__).with_name(script)], check=True)


class Packages:
    """Installers, each made once."""

    def __init__(self, folder):
        self.folder, self.made = folder, {}
        self.x64, self.x86 = (Build.read(BUILDS[bits], "Windows", bits) for bits in (64, 32))
        self.feed = WindowsFeed(folder / "nuget")

    def laid_out(self, name):
        windows_setup.lay_out(self.x64, self.x86, self.feed.package, self.folder / name)
        return self.folder / name

    def without_libtorch(self, name):
        """It is quick to install, because LibTorch is a few random bytes. The installer copies 4 MiB at a time."""
        stage = self.laid_out(name)
        for file, size in {"c10.dll": 1000, "torch_cpu.dll": 9_000_000, "torch.dll": 4 << 20}.items():
            (stage / "libtorch" / "engine" / file).write_bytes(random.Random(size).randbytes(size))
        return stage

    def failing(self):
        """One whose doctor fails, with a stand-in for Microsoft's installer of the C++ runtime."""
        if "failing" not in self.made:
            stand_in("redistributable.nsi", redist := self.folder / "vc_redist.x64.exe")
            self.made["failing"] = windows_setup.pack(self.without_libtorch("U 盘"), "0.0.3", "cpu", redist)[-1]
        return self.made["failing"]

    def with_a_lingering_doctor(self):
        stage = self.without_libtorch("lingering")
        stand_in("lingering_doctor.nsi", stage / "runtime" / "bin" / "sconce.exe")
        return windows_setup.pack(stage, "0.0.1", "cpu")[-1]

    def working(self, version):
        """The real package under another version, with a file that no other has."""
        if version not in self.made:
            stage = self.laid_out(version)
            (stage / "runtime" / f"only-{version}").mkdir()
            (stage / "runtime" / f"only-{version}" / "file.txt").write_text(version)
            (stage / "runtime" / "share/sconce/README.md").write_text(version)
            self.made[version] = windows_setup.pack(stage, version, "cpu")[-1]
        return self.made[version]


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    return Packages(tmp_path_factory.mktemp("packages"))


@pytest.fixture(scope="session")
def running_pc():
    prefix = os.environ.get("WINEPREFIX", "")
    assert prefix.endswith("wine-installer"), "these tests change their Wine prefix. Run: tools/dev packages"
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "800x600x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen, pytest.MonkeyPatch.context() as patch:
        try:
            patch.setenv("DISPLAY", f":{int(screen.stdout.readline())}")
            pc = FactoryPc(prefix)
            pc.switch_off()
            pc.switch_on()
            yield pc
            pc.wipe()
            pc.switch_off()
        finally:
            screen.terminate()


@pytest.fixture
def pc(running_pc):
    running_pc.wipe()
    return running_pc


@pytest.fixture
def line(pc, packages):
    """A PC on which version 0.0.1 works."""
    assert pc.install(packages.working("0.0.1")) == 0, pc.log()
    return pc


@pytest.fixture
def stick(tmp_path):
    """Copies an installer and its payload, and gives both copies."""

    def copy(setup):
        (payload,) = setup.parent.glob("*-libtorch")
        return Path(shutil.copy(setup, tmp_path)), Path(shutil.copytree(payload, tmp_path / payload.name))

    return copy
