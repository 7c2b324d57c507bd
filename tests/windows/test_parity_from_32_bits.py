"""The tests of pixels and tasks, from a 32-bit host. ctest runs them from a 64-bit one."""

import os
import shutil
import subprocess
import sys

from driver import ROOT
from wine import BUILDS, windows_path


def test_they_pass(installation):
    root = installation.with_engine().root
    (root / "tests").mkdir()
    for file in ("bin/sconce.dll", "tests/windows/driver.exe"):
        shutil.copy(BUILDS[32] / file, root / "tests")
    for program in ("bin/sconce", "tests/driver"):
        shutil.copy(ROOT / "tests/build/under_wine.sh", root / program)
    variables = os.environ | {"SCONCE_TEST_BUILD": str(root), "SCONCE_HOME": windows_path(root)}
    command = [sys.executable, "-m", "pytest", "-q", "-k", "not cuda and not copying", "tests/preprocess", "tests/task"]
    run = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout[-6000:]
    print(run.stdout.splitlines()[-1])
