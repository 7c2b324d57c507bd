"""Builds programs for Windows' own .NET 8 against the NuGet package, each as the single file that Wine can run."""

import os
import sys

from driver import ROOT

sys.path.insert(0, str(ROOT / "tests" / "csharp"))  # the benchmark has a networks.py too
import runtimes
from feed import Feed

import networks

__all__ = ["WindowsFeed", "networks", "runtimes"]


class WindowsFeed(Feed):
    def __post_init__(self):
        assert os.environ.get("SCONCE_TEST_WINDOWS_DOTNET"), "run these tests with tools/dev"
        super().__post_init__()
        self.project = self.copy("Sconce.WineHost")
        self.native = self.project / "bin" / "Debug" / "net8.0" / "win-x64" / "sconce_native.dll"

    def bundle(self, assembly=None):
        """Sconce.WineHost, or another program's assembly."""
        properties = [f"-p:WindowsDotnet={os.environ['SCONCE_TEST_WINDOWS_DOTNET']}"]
        properties += [f"-p:MainAssembly={assembly}"] if assembly else []
        self.dotnet("build", "-warnaserror", *properties, cwd=self.project)
        return (self.project / "bundle" / "host.exe").rename(self.root / f"{assembly.stem if assembly else 'host'}.exe")
