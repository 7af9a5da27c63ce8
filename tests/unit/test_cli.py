"""The command line, as far as it goes without an engine."""

import json
from pathlib import Path

import pytest

from harness.scenarios import scenario_files

BUNDLES = Path(__file__).parent / "bundles"


@pytest.fixture(autouse=True)
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")


def test_list_names_each_scenario_with_a_summary(condor_chaos):
    rows = [line.split(maxsplit=1) for line in condor_chaos("list").stdout.splitlines()]
    assert [name for name, _summary in rows] == list(scenario_files())
    assert ["dropped-socket"] in [row[:1] for row in rows]


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["run", "droped-socket"], 2, "Did you mean 'dropped-socket'?"),
        (["run", "--htcondor", "8.8"], 2, "Unknown HTCondor version '8.8'"),
        (["run", "--pool-file", "absent.toml"], 2, "Cannot read absent.toml"),
        (["run", "-n", "many"], 2, "-n takes a number"),
        (["run", "droped-socket::test_it"], 2, "Did you mean 'dropped-socket'?"),
        (["run", "--chaos-report", __file__], 2, "It is a file"),
        (["report", "absent"], 2, "absent is not a bundle"),
        (["report", BUNDLES, "--chaos-report", BUNDLES], 2, "would be cleared"),
        (["soak", "--allow", "job-lots"], 2, "Did you mean 'job-lost'?"),
        (["soak", "--plan", "absent.json"], 2, "Cannot read absent.json"),
        (["soak", "--plan", "absent.json", "--seed", "1"], 2, "neither --seed"),
        (["soak", "--minutes", "0"], 2, "warm-up"),
        (["soak"], 3, "No container engine answers"),
        (["run"], 3, "No container engine answers"),
        (["images", "list"], 3, "No container engine answers"),
        (["doctor"], 3, "Start Docker"),
    ],
)
def test_trouble_gives_one_line_and_the_right_status(condor_chaos, arguments, status, complaint):
    result = condor_chaos(*arguments)
    [line] = (result.stdout + result.stderr).splitlines()
    assert complaint in line
    assert result.returncode == status


def test_report_opens_kept_bundles(condor_chaos, tmp_path):
    result = condor_chaos("report", BUNDLES, "--chaos-report", "out")
    assert ["test_disk.py", "test_job_completes", "failed"] in map(str.split, result.stdout.splitlines())
    assert json.loads((tmp_path / "out/results.json").read_text())["counts"]["failed"] == 1
    assert "No space left on device" in (tmp_path / "out/report.html").read_text()
    assert result.returncode == 0


def test_a_run_that_cannot_start_leaves_no_earlier_report(condor_chaos, tmp_path):
    assert condor_chaos("report", BUNDLES, "--chaos-report", "out").returncode == 0
    assert condor_chaos("run", "--chaos-report", "out").returncode == 3
    assert not list((tmp_path / "out").glob("[!.]*"))
