"""Four outcomes, told apart by the type of the exception: passed, failed, error and unsupported."""

from collections.abc import Generator, Iterator
from pathlib import Path
from types import TracebackType

import pytest

from containers.errors import HarnessError, InvalidInput, Unsupported
from harness.errors import ExpectationFailed


def outcome_of(report: pytest.TestReport | pytest.CollectReport) -> str:
    """ "error", "bad input" (a kind of error) or "unsupported". Empty where pytest's own outcome stands."""
    return getattr(report, "chaos_outcome", "")


def concerns_harness(item: pytest.Item, error: BaseException | None) -> bool:
    """False for the tests of unrelated projects, which are left alone."""
    return uses_pool(item) or isinstance(error, HarnessError | ExpectationFailed)


@pytest.hookimpl(wrapper=True, tryfirst=True)  # Outermost, so that it has the last word over xfail.
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    if not call.excinfo:
        return (yield)
    error = call.excinfo.value
    outcome = _classify(error)
    explains_itself = isinstance(error, HarnessError | ExpectationFailed)
    brief = explains_itself and not item.config.getoption("fulltrace")
    in_test = brief and _cut_after_test_file(call.excinfo.tb, item.path)
    report = yield
    vars(report)["chaos_is_bug_test"] = uses_pool(item) and "bug" in getattr(item, "fixturenames", ())
    if not outcome and (report.failed or hasattr(report, "wasxfail")):
        # A slip in the test's own code is no verdict on the pool either.
        vars(report)["chaos_slip"] = slip = not isinstance(error, AssertionError | pytest.fail.Exception)
        outcome = "error" if slip and uses_pool(item) else ""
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


def uses_pool(item: pytest.Item) -> bool:
    return "htcondor_version" in getattr(item, "fixturenames", ())


def _classify(error: BaseException) -> str:
    errors = list(_leaves(error))
    if all(isinstance(leaf, Unsupported) for leaf in errors):
        return "unsupported"
    if all(isinstance(leaf, InvalidInput) for leaf in errors):
        return "bad input"
    return "error" if any(isinstance(leaf, HarnessError) for leaf in errors) else ""


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from _leaves(inner)
    else:
        yield error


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
