import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

FAILS = "def test_fails(pool):\n    pool.submit(executable='/bin/false').expect_completed()\n"
BREAKS = "def test_breaks(pool):\n    pool['cm'].run('false')\n"
VERDICTS = """
def test_bug(htcondor_version, record_property):
    old = htcondor_version == "23.9"
    record_property("htcondor", "23.9.6" if old else "25.14.1")
    record_property("verdict", "reproduced" if old else "fixed")
    record_property("figures", "[bold]3[/] jobs")
"""


@pytest.fixture(autouse=True)
def own_reports(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.mark.parametrize(
    ("tests", "status"),
    [
        (FAILS, 1),
        ("def test_typo(pool):\n    pool['ep9']\n", 2),
        (FAILS + BREAKS, 3),
        ("from harness import Unsupported\ndef test_skips():\n    raise Unsupported('no netem')\n", 3),
    ],
    ids=["pool misbehaved", "bad input", "error outranks failure", "nothing ran"],
)
def test_exit_status(condor_chaos, tmp_path, tests, status):
    (tmp_path / "test_mine.py").write_text(tests)
    result = condor_chaos("run", "test_mine.py", "-n", "2")
    assert result.returncode == status, result.stdout


def test_plain_output_ends_with_the_verdicts_side_by_side(condor_chaos, tmp_path):
    (tmp_path / "test_mine.py").write_text(VERDICTS)
    result = condor_chaos("run", "test_mine.py", "--htcondor=23.9", "--htcondor=25.14", "-n", "2")

    *_, header, asked, row, _, last = map(str.split, result.stdout.splitlines())
    assert sorted([header[-2:], asked[-4:]]) == [["23.9.6", "25.14.1"], ["asked:", "23.9", "asked:", "25.14"]]
    assert row == ["test_mine.py", "test_bug", "reproduced", "fixed"]
    assert "\nfigures\ntest_mine.py::test_bug[23.9]: [bold]3[/] jobs\n" in result.stdout
    assert "\x1b" not in result.stdout
    assert Path(last[-1]).is_file()
    assert result.returncode == 0


def test_a_terminal_shows_a_test_while_it_runs(tmp_path):
    (tmp_path / "test_mine.py").write_text("def test_waits():\n    assert open('go').read() == 'go'\n")
    os.mkfifo(tmp_path / "go")
    screen, terminal = pty.openpty()
    command = ["timeout", "60", Path(sys.executable).with_name("condor-chaos"), "run", "test_mine.py"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=tmp_path, stdout=terminal, env=environment) as run:
        os.close(terminal)
        shown = b""
        while b"test_waits" not in shown:
            shown += os.read(screen, 4096)
        assert b"0 of 1 tests done" in shown
        (tmp_path / "go").write_text("go")
        with suppress(OSError):  # That is how a terminal ends.
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert b"1 passed" in shown
    assert run.returncode == 0


def test_marker_over_pool_file_over_default(condor_chaos, tmp_path):
    (tmp_path / "pool.toml").write_text('execute = 3\nusers = ["bob"]\nhtcondor = "25.14"\n')
    (tmp_path / "test_mine.py").write_text(
        "import pytest\n@pytest.mark.pool(execute=2)\ndef test_it(pool):\n"
        "    assert len(pool.slots()) == 2 and pool['ap'].succeeds('id bob') and pool['ap'].version > '25'\n"
    )
    result = condor_chaos("run", "test_mine.py", "--pool-file", "pool.toml")
    assert "test_it[25.14] passed" in result.stdout
    assert result.returncode == 0


def test_doctor_and_images_see_what_was_built(condor_chaos):
    tags = condor_chaos("images", "build").stdout.split()
    listed = {
        line.split()[0]: line.split()[-1] for line in condor_chaos("images", "list").stdout.splitlines()
    }
    assert {listed[tag] for tag in tags} == {"current"}

    doctor = condor_chaos("doctor")
    assert ["ok", "capabilities"] in [line.split()[:2] for line in doctor.stdout.splitlines()]
    assert doctor.returncode == 0


def test_scenarios_run_from_a_wheel_outside_the_checkout(tmp_path):
    def run(*command):
        return subprocess.run(
            command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True, timeout=600
        )

    uv = Path(sys.executable).with_name("uv")
    run(uv, "build", "--wheel", "--out-dir", tmp_path, ROOT)
    run(uv, "venv", "--python", sys.executable, "env")
    run(uv, "pip", "install", "--python", "env", *tmp_path.glob("*.whl"))

    result = run(tmp_path / "env/bin/condor-chaos", "run", "unwritable-execute-directory")

    assert "passed. Report: " in result.stdout
