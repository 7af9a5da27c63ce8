"""Bug tests in pytest: recording each verdict, and holding it to the known results or to --chaos-expect."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pytest

from containers.errors import InvalidInput
from harness.bugs.verdict import Verdict, judge, known_results

if TYPE_CHECKING:
    from harness.bugs.bug import Bug
    from harness.pool.pool import Pool

_BUG = pytest.StashKey[tuple["Bug", "Pool", dict[str, Verdict]]]()


def set_property(test: pytest.Item, name: str, value: str) -> None:
    """Give the test's reports that property, in place of any earlier value."""
    test.user_properties[:] = [*(entry for entry in test.user_properties if entry[0] != name), (name, value)]


def watch_for_bug(test: pytest.Item, pool: "Pool") -> "Bug":
    """Make this a bug test, and give it what it reaches its verdict with."""
    from containers.images.sources import parse_source
    from harness.bugs.bug import Bug

    marker = test.get_closest_marker("known_results")
    if marker and marker.args:
        raise InvalidInput('known_results takes keywords only, as in known_results(fixed=["25.14.1"]).')
    known = known_results(marker.kwargs if marker else {})
    # A patched node still reports the version beneath its patch.
    is_patched = any(parse_source(source).patches for source in pool.spec.versions)
    bug = Bug(pool.monitor)
    test.stash[_BUG] = (bug, pool, {} if is_patched else known)
    return bug


def judge_bug(test: pytest.Item, error: BaseException | None) -> None:
    """A verdict counts only if the whole test held. After an error of the harness there is none."""
    if _BUG not in test.stash:
        return
    bug, pool, known = test.stash[_BUG]
    del test.stash[_BUG]  # Items last as long as the run, and this holds the pool's whole timeline.
    if isinstance(error, AssertionError | pytest.fail.Exception):
        set_property(test, "verdict", Verdict.INCONCLUSIVE.value)
    if error is not None:
        return
    if not bug.verdict:
        raise InvalidInput("This test takes the `bug` fixture, and ended without calling bug.decide().")
    set_property(test, "verdict", bug.verdict.value)
    judge(bug.verdict, pool.reported_versions, known, test.config.getoption("chaos_expect"))


def show_verdicts(terminal: pytest.TerminalReporter, reports: Sequence[pytest.TestReport]) -> None:
    """pytest's PASSED alone would not say whether the bug is there."""
    rows = [
        f"{report.head_line}: {properties['verdict']} on {properties.get('htcondor')}"
        for report in reports
        if report.when == "call" and "verdict" in (properties := dict(report.user_properties))
    ]
    if rows:
        terminal.section("verdicts")
        terminal.line("\n".join(sorted(rows)))


class Gate:
    """With --chaos-expect, a run succeeds only if there are bug tests, and each reached that verdict."""

    def __init__(self) -> None:
        self._saw_verdict = self._missed_one = self._refused = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._saw_verdict |= (
            report.passed and report.when == "call" and "verdict" in dict(report.user_properties)
        )
        self._missed_one |= report.skipped and getattr(report, "chaos_is_bug_test", False)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        is_open = self._saw_verdict and not self._missed_one
        if not (is_open or session.exitstatus or session.config.getoption("collectonly")):
            self._refused, session.exitstatus = True, pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._refused:
            which = "not every" if self._saw_verdict else "no"
            demanded = terminalreporter.config.getoption("chaos_expect")
            terminalreporter.line(
                f"The run expects {demanded!r}, but {which} bug test reached that verdict.", red=True
            )
