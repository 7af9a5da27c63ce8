"""`condor-chaos run`: pytest, with a display of its own and an exit status that tells the outcomes apart."""

import io
import os
import re
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest
from rich.text import Text

from containers.engine import choose_engine, engine
from containers.errors import InvalidInput, unknown
from harness.cli.progress import RunProgress
from harness.evidence.folder import HTML, default_folder, open_folder
from harness.evidence.result import Result
from harness.evidence.terminal import open_console, print_summary
from harness.evidence.text import printable
from harness.plugin.outcomes import Report, outcome_of
from harness.plugin.reporting_results import is_all_unsupported, result_of, results_of_run
from harness.runner.outcomes import Status, exit_status
from harness.scenarios import FOLDER, scenario_files
from harness.spec.pool import read_pool_file


@dataclass(frozen=True)
class RunRequest:
    """The options of `run`."""

    names: list[str]
    versions: list[str]
    pool_file: Path | None
    workers: str | None
    engines: list[str]
    expect: str | None
    report_folder: Path | None
    bundles: str


class Tally:
    """A pytest plugin that keeps the reports."""

    def __init__(self) -> None:
        self.reports: list[Report] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.reports.append(report)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.reports.append(report)

    def status(self, results: Sequence[Result], pytest_status: int) -> Status:
        """Give the exit status for the results, and for whatever else pytest has to complain of."""
        endings = [_ending(report) for report in self.reports if report.failed]
        endings += [result.outcome for result in results if not result.went_wrong]
        if pytest_status == pytest.ExitCode.INTERRUPTED and not {"error", "bad input"}.intersection(endings):
            return Status.INTERRUPTED
        if pytest_status == pytest.ExitCode.USAGE_ERROR:
            endings.append("bad input")
        status = exit_status(endings)
        is_unexplained = pytest_status == pytest.ExitCode.INTERNAL_ERROR or (pytest_status and not status)
        return Status.HARNESS_FAILED if is_unexplained else status


def _ending(report: Report) -> str:
    return "bad input" if report.when == "collect" else outcome_of(report) or result_of([report]).outcome


def run_scenarios(request: RunRequest) -> Status:
    """Run the scenarios or test files through pytest."""
    _check(request)
    if request.report_folder:
        with open_folder(request.report_folder):
            pass  # Now, so that an earlier run's report cannot pass for that of a run that never starts.
    for url in request.engines or [""]:
        choose_engine(url)
        engine()  # One message, rather than one for each test.
    folder = Path(os.path.abspath(request.report_folder or default_folder()))
    tally, pytest_output = Tally(), io.StringIO()
    with open_console() as console:
        with redirect_stdout(pytest_output):
            pytest_status = pytest.main(_arguments(request, folder), plugins=[tally, RunProgress(console)])
        results = results_of_run(tally.reports, pytest_status)
        if _needs_pytests_words(pytest_status, results):
            console.print(Text(printable(pytest_output.getvalue().strip())), soft_wrap=True)
        if tally.reports or pytest_status != pytest.ExitCode.USAGE_ERROR:
            print_summary(console, results, folder / HTML if (folder / HTML).exists() else None)
    return tally.status(results, pytest_status)


def _needs_pytests_words(status: int, results: Sequence[Result]) -> bool:
    """Whether it went wrong in a way that no result explains, such as by another plugin's ruling."""
    if status == pytest.ExitCode.TESTS_FAILED:
        return not any(result.went_wrong for result in results)
    return status not in (pytest.ExitCode.OK, pytest.ExitCode.INTERRUPTED) and not is_all_unsupported(results)


def _check(request: RunRequest) -> None:
    shipped = scenario_files()
    for name in (name.partition("::")[0] for name in request.names):
        if name not in shipped and not Path(name).exists():
            raise unknown("scenario", name, shipped)
    if request.workers and not re.fullmatch(r"\d+|auto", request.workers):
        raise InvalidInput(f"-n takes a number or auto, and got {request.workers!r}.")
    if request.pool_file:
        read_pool_file(request.pool_file)


def _arguments(request: RunRequest, folder: Path) -> list[str]:
    shipped, engines = scenario_files(), request.engines
    targets = [name.partition("::") for name in request.names or shipped]
    arguments = [
        f"{shipped.get(file) or os.path.abspath(file)}{colons}{test}" for file, colons, test in targets
    ]
    arguments += ["--quiet", "--tb=short", "-o", "verbosity_assertions=1", "-p", "no:cacheprovider"]
    if all(file in shipped for file, _, _ in targets):
        # Neither the current folder's pytest settings nor other installed plugins may change a scenario.
        arguments += ["-c", os.devnull, f"--rootdir={FOLDER}", f"--confcutdir={FOLDER}"]
        arguments += ["--disable-plugin-autoload", "-p", "condor_chaos", "-p", "xdist"]
    options = [
        *(("htcondor", version) for version in request.versions),
        *(("chaos-engine", url) for url in engines),
        ("pool-file", request.pool_file),
        ("numprocesses", request.workers or (len(engines) if len(engines) > 1 else None)),
        ("chaos-expect", request.expect),
        ("chaos-report", folder),
        ("chaos-bundles", request.bundles),
    ]
    arguments += [f"--{name}={value}" for name, value in options if value]
    # The plugin was imported before pytest could rewrite its asserts. It has none.
    return [*arguments, "-W", "ignore::pytest.PytestAssertRewriteWarning"]
