"""`condor-chaos run`: pytest, with an exit status that tells the outcomes apart."""

import os
import re
from pathlib import Path

import pytest

from containers.engine import choose_engine, engine
from containers.errors import InvalidInput, unknown
from harness.cli.status import Status
from harness.plugin.outcomes import outcome_of
from harness.pools.spec import read_pool_file
from harness.scenarios import FOLDER, scenario_files


class Tally:
    """A pytest plugin that notes which outcomes occurred."""

    def __init__(self) -> None:
        self.seen: set[str] = set()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if outcome := outcome_of(report):
            self.seen.add(outcome)
        elif report.failed:
            # xdist reports a worker that crashed as a failure outside the three phases.
            crashed = report.when not in ("setup", "call", "teardown")
            self.seen.add("error" if crashed or getattr(report, "chaos_slip", False) else "failed")
        elif report.when == "call":
            self.seen.add("passed" if hasattr(report, "wasxfail") else report.outcome)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.seen.add("bad input")

    def status(self, pytest_status: int) -> Status:
        if "error" in self.seen or pytest_status == pytest.ExitCode.INTERNAL_ERROR:
            return Status.HARNESS_FAILED
        if "bad input" in self.seen or pytest_status == pytest.ExitCode.USAGE_ERROR:
            return Status.BAD_INPUT
        if pytest_status == pytest.ExitCode.INTERRUPTED:
            return Status.INTERRUPTED
        if "failed" in self.seen:
            return Status.POOL_MISBEHAVED
        return Status.OK if "passed" in self.seen and not pytest_status else Status.HARNESS_FAILED


def run_scenarios(
    names: list[str], versions: list[str], pool_file: Path | None, workers: str | None, engines: list[str]
) -> Status:
    shipped = scenario_files()
    for name in names:
        if name not in shipped and not Path(name.partition("::")[0]).exists():
            raise unknown("scenario", name, shipped)
    if workers and not re.fullmatch(r"\d+|auto", workers):
        raise InvalidInput(f"-n takes a number or auto, and got {workers!r}.")
    if pool_file:
        read_pool_file(pool_file)
    for url in engines or [""]:
        choose_engine(url)
        engine()  # One message, rather than one for each test.
    workers = workers or (str(len(engines)) if len(engines) > 1 else None)

    arguments = [str(shipped.get(name) or os.path.abspath(name)) for name in names or shipped]
    arguments += ["--verbose", "--no-header", "--tb=short", "-p", "no:cacheprovider", "-rs"]
    if all(name in shipped for name in names):
        # Neither the current folder's pytest settings nor other installed plugins may change a scenario.
        arguments += ["-c", os.devnull, f"--rootdir={FOLDER}", f"--confcutdir={FOLDER}"]
        arguments += ["--disable-plugin-autoload", "-p", "condor_chaos", "-p", "xdist"]
    arguments += [f"--htcondor={version}" for version in versions]
    arguments += [f"--engine={url}" for url in engines]
    arguments += [f"--pool-file={pool_file}"] if pool_file else []
    arguments += [f"--numprocesses={workers}"] if workers else []
    # The plugin was imported before pytest could rewrite its asserts. It has none.
    arguments += ["-W", "ignore::pytest.PytestAssertRewriteWarning"]
    tally = Tally()
    return tally.status(pytest.main(arguments, plugins=[tally]))
