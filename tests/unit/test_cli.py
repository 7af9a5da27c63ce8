"""The command line, as far as it goes without an engine."""

import pytest

from harness.scenarios import scenario_files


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
        (["run"], 3, "No Docker engine answers"),
        (["images", "list"], 3, "No Docker engine answers"),
        (["doctor"], 3, "Start Docker"),
    ],
)
def test_trouble_gives_one_line_and_the_right_status(condor_chaos, arguments, status, complaint):
    result = condor_chaos(*arguments)
    [line] = (result.stdout + result.stderr).splitlines()
    assert complaint in line
    assert result.returncode == status
