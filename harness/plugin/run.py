"""Joining a run of pytest, which may be well under way."""

from collections.abc import Generator, Sequence

import pytest

from containers.errors import InvalidInput
from harness.plugin import outcomes, upcoming, versions
from harness.plugin.bugs import Gate, show_verdicts
from harness.plugin.description import apply_options
from harness.plugin.outcomes import Report, UnsupportedGate, settle_outcome
from harness.plugin.pools import judge_test
from harness.plugin.reporting import Destination, EvidenceCollector, Publisher
from pytest_condor_chaos.workers import is_worker


class Run:
    """Registers the plugin's parts. `reports` holds all of the run's so far, and goes on growing."""

    def __init__(self, config: pytest.Config, began: float, reports: Sequence[Report]) -> None:
        try:
            apply_options(config)
        except InvalidInput as error:
            raise pytest.UsageError(error) from None
        destination = Destination(config, began)
        self._evidence = EvidenceCollector(config, destination)
        parts: list[object] = [outcomes, upcoming, versions, self._evidence]
        if not is_worker(config):
            parts += [Publisher(config, destination, reports), self, UnsupportedGate(reports)]
            if config.getoption("chaos_expect"):
                parts.append(Gate())
        for part in parts:
            config.pluginmanager.register(part)

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        """Have a pool test run once on each version."""
        versions.parametrize(metafunc)

    def judge(self, test: pytest.Item, error: BaseException | None) -> None:
        """Raise if the outcome of the test's body, `error` or else a pass, cannot stand."""
        judge_test(test, error)

    def make_report(
        self, test: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Wrap pytest_runtest_makereport: settle the phase's outcome, and then add its evidence."""
        report = yield from settle_outcome(test, call)
        self._evidence.add_to(report, test, call)
        return report

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        """Show the verdicts, and what tests measured and passed to `record_property("figures", ...)`."""
        reports = [report for kind in ("passed", "failed") for report in terminalreporter.getreports(kind)]
        show_verdicts(terminalreporter, reports)
        rows = [
            f"{report.head_line}: {text}"
            for report in reports
            for key, text in report.user_properties
            if key == "figures"
        ]
        if rows:
            terminalreporter.section("figures")
            terminalreporter.line("\n".join(sorted(rows)))
