"""A first installation, silent."""

import subprocess

import pytest

import demo_answers
from factory_pc import CMAKE_KEY, KEY, RUNTIME_KEY, UNINSTALL_KEY, contents, wait_until
from wine import wine

RUNTIME = ["bin/sconce.exe", "bin/sconce.dll", "bin/x86/sconce.dll", "engine/sconce-worker.exe", "engine/c10.dll"]
RUNTIME += ["bin/sconce_flat.dll", "bin/x86/sconce_flat.dll"]
SDK = ["include/sconce/sconce.h", "lib/sconce.lib", "lib/x86/sconce.def", "lib/cmake/Sconce/SconceConfig.cmake"]
SDK += ["share/sconce/examples/inspect_part.c", "share/sconce/samples/Station/Station.csproj", "share/sconce/nuget"]
SDK += ["include/sconce/sconce_flat.h", "share/sconce/examples/camera/inspection.c"]
SDK += ["share/sconce/samples/Sconce.ScriptTool/InspectionTool.cs"]
DEMO = ["share/sconce/demo/demo.pt", "share/sconce/demo/samples/good.png"]


def test_it_installs_everything_registers_it_and_proves_inference(line):
    assert contents(line.root).keys() >= {*RUNTIME, *SDK, *DEMO}
    assert not (line.root / ".sconce-setup").exists()
    assert "Inference works" in (line.data / "logs" / "doctor.txt").read_text()
    assert (line.data / "models").is_dir()
    assert line.values(KEY)["InstallDir"] == r"C:\Program Files\Sconce"
    assert line.values(CMAKE_KEY) == {"Sconce": r"C:\Program Files\Sconce\lib\cmake\Sconce"}
    entry = line.values(UNINSTALL_KEY)
    assert (entry["DisplayName"], entry["DisplayVersion"]) == ("Sconce", "0.0.1")
    assert entry["UninstallString"] == r'"C:\Program Files\Sconce\uninstall-sconce.exe"'
    assert set(contents(line.menu)) == {"Sconce doctor.lnk", "Sconce demo.lnk", "Sconce models and logs.lnk"}

    demo = line.root / "share/sconce/demo"
    run = line.sconce("run", demo / "demo.pt", demo / "samples")
    assert demo_answers.in_rows(run.stdout) == demo_answers.DEFECTS


@pytest.mark.parametrize("processor", ["x86_64", "i686"])
def test_the_sdk_builds_the_c_example_which_finds_the_engine_through_the_registry(line, tmp_path, processor):
    tools = [
        f"-DCMAKE_{name}_COMPILER={processor}-w64-mingw32-{tool}-posix" for name, tool in [("C", "gcc"), ("CXX", "g++")]
    ]
    source = ["-S", line.root / "share/sconce/examples", "-B", tmp_path, "-DCMAKE_SYSTEM_NAME=Windows"]
    subprocess.run(["cmake", "-G", "Ninja", *source, *tools], check=True)
    subprocess.run(["cmake", "--build", tmp_path], check=True)
    demo = line.root / "share/sconce/demo"
    run = wine(tmp_path / "inspect_part.exe", demo / "demo.pt", demo / "samples/pitted.png")
    assert demo_answers.in_example(run.stdout) == demo_answers.DEFECTS["pitted.png"], run.stderr


def test_a_package_that_cannot_infer_is_installed_and_the_doctor_says_why(pc, packages):
    assert pc.install(packages.failing(), r"/D=C:\视觉 软件\Sconce") == 10
    assert pc.values(KEY)["InstallDir"] == r"C:\视觉 软件\Sconce"
    assert "c10.dll is damaged" in pc.log()
    assert "pass  installed_files" in pc.log()


@pytest.mark.parametrize(("names", "wanted"), [("runtime", []), ("runtime,sdk", SDK), ("demo", DEMO)])
def test_components_can_be_chosen(pc, packages, names, wanted):
    assert pc.install(packages.failing(), f"/COMPONENTS={names}") == 10
    assert contents(pc.root).keys() & {*RUNTIME, *SDK, *DEMO} == {*RUNTIME, *wanted}
    assert "pass  installed_files" in pc.log()
    assert (pc.values(CMAKE_KEY) is not None) == (wanted is SDK)


def test_the_report_is_read_while_a_process_that_the_doctor_started_holds_it(pc, packages):
    try:
        assert pc.install(packages.with_a_lingering_doctor()) == 0
        wait_until((pc.drive / "lingering").exists)
        assert "The stand-in's report" in pc.log()
    finally:
        pc.switch_off()
        (pc.drive / "lingering").unlink(missing_ok=True)
        pc.switch_on()


def test_the_log_can_be_chinese(pc, packages):
    assert pc.install(packages.failing(), "/LANG=zh") == 10
    assert "正在运行诊断程序" in pc.log()


@pytest.mark.parametrize(
    "options",
    [["/COMPONENTS=skd"], ["/LANG=fr"], ["/quiet"], ["/D=Sconce"], ["/D=C:\\"], [r"/D=C:\视觉 软件", "/LANG=zh"]],
    ids=" ".join,
)
def test_a_mistyped_option_installs_nothing(pc, packages, options):
    assert pc.install(packages.failing(), *options) == 20
    assert options[0] in pc.log()
    assert (pc.root.exists(), pc.elsewhere.exists(), pc.values(KEY)) == (False, False, None)


@pytest.mark.parametrize("folder", [r"Q:\Sconce", "C:\\视觉 软件\\" + "long" * 50], ids=["no such drive", "too long"])
def test_an_impossible_folder_is_refused(pc, packages, folder):
    assert pc.install(packages.failing(), f"/D={folder}") == 22
    assert (pc.elsewhere.exists(), pc.values(KEY)) == (False, None)


def test_another_programs_file_is_never_overwritten(pc, packages):
    (pc.root / "engine").mkdir(parents=True)
    (pc.root / "engine" / "c10.dll").write_text("another program's")
    before = contents(pc.root)
    assert pc.install(packages.failing()) == 22
    assert r"engine\c10.dll is not Sconce's" in pc.log()
    assert contents(pc.root) == before


def flip_last_bit(file):
    content = bytearray(file.read_bytes())
    content[-1] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (flip_last_bit, "torch_cpu.dll is damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[: 4 << 20]), "torch_cpu.dll is damaged"),
        (lambda file: file.unlink(), "torch_cpu.dll is missing"),
    ],
    ids=["one bit", "cut off", "missing"],
)
def test_a_damaged_payload_is_named_and_nothing_is_installed(pc, packages, stick, damage, words):
    setup, payload = stick(packages.failing())
    damage(payload / "torch_cpu.dll")
    assert pc.install(setup) == 23
    assert words in pc.log()
    assert (pc.root.exists(), pc.values(KEY), pc.values(UNINSTALL_KEY)) == (False, None, None)


@pytest.mark.parametrize(("minor", "is_run"), [(None, True), (29, True), (44, False), (50, False)])
def test_the_redistributable_runs_only_where_it_is_needed(pc, packages, minor, is_run):
    if minor:
        values = {"Installed": 1, "Major": 14, "Minor": minor, "Bld": 35211}
        key = RUNTIME_KEY.replace("SOFTWARE", r"SOFTWARE\Wow6432Node")
        pc.register(f"[{key}]\n" + "".join(f'"{name}"=dword:{value:08x}\n' for name, value in values.items()))
    assert pc.install(packages.failing(), environment={"SCONCE_TEST_REDIST_EXIT": "0"}) == 10
    record = pc.drive / "redistributable.txt"
    assert (record.exists() and "/install /quiet /norestart" in record.read_text()) == is_run
    assert "could not be installed" not in pc.log()


@pytest.mark.parametrize(("code", "words"), [("3010", "Restart Windows"), ("1603", "(exit code 1603)")])
def test_the_redistributables_trouble_is_told_and_the_doctor_still_runs(pc, packages, code, words):
    assert pc.install(packages.failing(), environment={"SCONCE_TEST_REDIST_EXIT": code}) == 10
    assert pc.log().index(words) < pc.log().index("pass  installed_files")
