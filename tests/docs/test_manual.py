"""The README's commands and code run, and every link in the manual leads somewhere."""

import re
import subprocess

import pytest

from command import rows, sconce
from driver import BUILD, ROOT

README = (ROOT / "README.md").read_text()
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "release").symlink_to(BUILD.resolve())
    (tmp_path / "models").symlink_to(ROOT / "models")
    return tmp_path


def test_the_readmes_commands_run(checkout):
    commands = [line for block in blocks("sh") for line in block.splitlines() if line.startswith("build/")]
    assert len(commands) >= 4
    subprocess.run(["bash", "-e", "-c", "\n".join(commands)], cwd=checkout, check=True, capture_output=True)
    assert "scratch" in (checkout / "build" / "results" / "report.html").read_text()


def test_the_readmes_c_program_names_the_largest_defect(checkout):
    (checkout / "main.c").write_text(blocks("c")[0])
    library = BUILD.resolve() / "lib"
    flags = ["-Wall", "-Werror", f"-I{ROOT / 'include'}", f"-L{library}", f"-Wl,-rpath,{library}", "-lsconce"]
    subprocess.run(["gcc", "main.c", "-Wl,--allow-shlib-undefined", *flags], cwd=checkout, check=True)
    (row,) = rows(sconce("run", "models/demo.pt", "models/samples/pitted.png", cwd=checkout).stdout)
    assert subprocess.check_output("./a.out", cwd=checkout, text=True) == row["regions"][0]["label"] + "\n"


def test_the_readmes_csharp_is_the_program_that_the_package_tests_run():
    (first, *_) = re.findall(r"```csharp\n(.*?)```", (ROOT / "docs" / "csharp.md").read_text(), re.DOTALL)
    assert blocks("csharp") == [first]


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text())
    assert [link for link in links if not leads_somewhere(link)] == []
