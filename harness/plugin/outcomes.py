"""Four outcomes, told apart by the type of the exception: passed, failed, error and unsupported."""

from collections.abc import Generator, Sequence
from pathlib import Path
from types import TracebackType

import pytest

from containers.errors import HarnessError, Unsupported
from harness.errors import ExpectationFailed
from harness.runner.outcomes import Status, ending_of
from pytest_condor_chaos.owners import pools_of

Report = pytest.TestReport | pytest.CollectReport


def outcome_of(report: Report) -> str:
    """Give "error", "bad input" or "unsupported", or nothing where pytest's own outcome stands."""
    return getattr(report, "chaos_outcome", "")


def uses_pool(item: pytest.Item) -> bool:
    """Tell whether it is a pool test, even one whose pool never started."""
    return "htcondor_version" in getattr(item, "fixturenames", ()) or bool(pools_of(item.config))


def concerns_harness(item: pytest.Item, error: BaseException | None) -> bool:
    """Give False for the tests of unrelated projects, which are left alone."""
    ours = (HarnessError, ExpectationFailed, Unsupported)
    return (
        uses_pool(item)
        or isinstance(error, ours)
        or (isinstance(error, BaseExceptionGroup) and bool(error.subgroup(ours)))
    )


def settle_outcome(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Wrap pytest_runtest_makereport, and give the report the outcome that its exception stands for."""
    if not call.excinfo:
        return (yield)
    error = call.excinfo.value
    explains_itself = isinstance(error, HarnessError | ExpectationFailed)
    brief = explains_itself and not item.config.getoption("fulltrace")
    in_test = brief and _cut_after_test_file(call.excinfo.tb, item.path)
    report = yield
    vars(report)["chaos_is_bug_test"] = uses_pool(item) and "bug" in getattr(item, "fixturenames", ())
    outcome = ""
    if report.failed or hasattr(report, "wasxfail"):
        ending = ending_of(error, failures=(pytest.fail.Exception,))
        # A slip in the test's own code is no verdict on the pool either.
        vars(report)["chaos_slip"] = ending != "failed"
        if ending != "failed" and concerns_harness(item, error):
            outcome = ending
        elif call.when == "teardown" and isinstance(error, ExpectationFailed):
            # The verdict on a shared pool is not what its last test is expected to fail by.
            report.outcome = "failed"
            vars(report).pop("wasxfail", None)
    if outcome:
        # As a plain attribute it travels from an xdist worker with the report.
        vars(report).update(
            chaos_outcome=outcome, outcome="skipped" if outcome == "unsupported" else "failed"
        )
        vars(report).pop("wasxfail", None)
        # For pytest's own JUnit XML, which reads the properties of a test's last report.
        for properties in (item.user_properties, report.user_properties):
            properties.append(("outcome", "unsupported" if outcome == "unsupported" else "error"))
    if outcome == "unsupported":
        report.longrepr = (str(item.path), (item.location[1] or 0) + 1, str(error))
    elif brief and not in_test and (outcome or call.when == "call"):
        report.longrepr = f"{type(error).__name__}: {error}"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    if outcome_of(report) == "unsupported":
        return "skipped", "s", "UNSUPPORTED"
    return ("error", "E", "ERROR") if outcome_of(report) else None


class UnsupportedGate:
    """pytest counts a skip as a success. A run in which the machine could do nothing is not one."""

    def __init__(self, reports: Sequence[Report]) -> None:
        self._reports = reports

    def _could_do_nothing(self) -> bool:
        calls = [report for report in self._reports if report.when == "call"]
        has_pass = any(report.passed or hasattr(report, "wasxfail") for report in calls)
        return not has_pass and "unsupported" in map(outcome_of, self._reports)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._could_do_nothing() and not session.exitstatus:
            session.exitstatus = Status.HARNESS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._could_do_nothing():
            terminalreporter.line(
                "No test has passed: this machine lacks what they need. -rs says what.", red=True
            )


def _cut_after_test_file(traceback: TracebackType | None, path: Path) -> bool:
    """Drop the harness's own frames. False if the test's file has none."""
    last = None
    while traceback:
        if Path(traceback.tb_frame.f_code.co_filename) == path:
            last = traceback
        traceback = traceback.tb_next
    if last:
        last.tb_next = None
    return bool(last)
