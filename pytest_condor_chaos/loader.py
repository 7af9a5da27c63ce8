"""Loading `harness.plugin` once the run turns out to need it."""

import time
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from pytest_condor_chaos import packages
from pytest_condor_chaos.owners import started_in
from pytest_condor_chaos.workers import is_worker

if TYPE_CHECKING:
    from harness.plugin.run import Run


class Loader:
    """Keeps what the plugin will need of the time before, and passes on hooks that may be under way by then.

    A test can import `harness` in its own body, and pytest does not add a plugin to a hook that is running.
    """

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        # The controller and its workers name the run's folder by this.
        self._began: float = getattr(config, "workerinput", {}).get("chaos_began", time.time())
        self._reports: list[pytest.TestReport | pytest.CollectReport] = []
        self._run: Run | None = None

    def load(self) -> "Run":
        """Load the plugin, unless that has been done."""
        if not self._run:
            packages.check_not_shadowed()
            from harness.plugin.run import Run

            self._run = Run(self._config, self._began, self._reports)
        return self._run

    def load_if_used(self) -> "Run | None":
        """Load the plugin if the tests have used our packages by themselves."""
        is_used = self._run or started_in(self._config) or packages.are_in_use()
        return self.load() if is_used else None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        """Judge in the call phase. In teardown, a fault that wore off would leave a pass behind."""
        try:
            result = yield
        except BaseException as error:
            if run := self.load_if_used():
                run.judge(item, error)
            raise
        if run := self.load_if_used():
            run.judge(item, None)
        return result

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # Outermost, so that it has the last word over xfail.
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        if run := self.load_if_used():
            report = yield from run.make_report(item, call)
            vars(report)["chaos_is_loaded"] = True
            return report
        report = yield
        if call.excinfo and isinstance(call.excinfo.value, packages.Shadowed):
            report.outcome, report.longrepr = "failed", str(call.excinfo.value)
            vars(report).pop("wasxfail", None)
        return report

    @pytest.hookimpl(tryfirst=True)  # Before the terminal asks what to call the outcome.
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if is_worker(self._config):
            return
        self._reports.append(report)
        if hasattr(report, "chaos_is_loaded"):  # xdist's controller imports no test, and learns it only so.
            self.load()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._reports.append(report)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["chaos_began"] = self._began
