"""The pytest plugin for evidence. Like the rest, it imports its work only in a run that has some to do."""

import os
import time
import warnings
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from containers.errors import HarnessError, InvalidInput
from harness.plugin.outcomes import concerns_harness, outcome_of
from harness.plugin.pools import pools_of
from harness.plugin.workers import is_worker

BUNDLE_CHOICES = ("failed", "all", "none")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("condor-chaos")
    group.addoption(
        "--chaos-report", metavar="DIR", help="write report.html, junit.xml, results.json and bundles there"
    )
    group.addoption(
        "--chaos-bundles",
        choices=BUNDLE_CHOICES,
        default="failed",
        help="which pool tests leave a bundle of logs, ads and config (default: failed)",
    )


def pytest_configure(config: pytest.Config) -> None:
    destination = Destination(config)
    # Registered last, so that it sees each report once its outcome has been settled.
    config.pluginmanager.register(EvidenceCollector(config, destination))
    if not is_worker(config):
        config.pluginmanager.register(Publisher(config, destination))


class Destination:
    """Where the run's evidence goes. The controller and its workers must agree on that."""

    def __init__(self, config: pytest.Config) -> None:
        given = config.getoption("chaos_report")
        self.asked_for = given is not None
        self._given = config.invocation_params.dir / os.path.expanduser(given) if given else None
        self.started: float = getattr(config, "workerinput", {}).get("chaos_started", time.time())
        if given == "":
            raise pytest.UsageError("--chaos-report takes a folder, and got an empty name.")

    @property
    def folder(self) -> Path:
        from harness.evidence.folder import default_folder

        return self._given or default_folder(self.started)


class EvidenceCollector:
    """Where tests run: adds to each report what only that process can know."""

    def __init__(self, config: pytest.Config, destination: Destination) -> None:
        self._config, self._destination = config, destination

    @pytest.hookimpl(tryfirst=True)
    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage) -> None:
        if pools := pools_of(self._config):
            from harness.evidence.collection import scrubber_for

            text = str(warning_message.message)
            if (clean := scrubber_for(pool.monitor for pool in pools)(text)) != text:
                warning_message.message = clean

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        error = call.excinfo.value if call.excinfo else None
        is_ours = concerns_harness(item, error)
        if is_ours or self._destination.asked_for:
            from harness.plugin.reporting_identity import identify

            vars(report)["chaos_test"] = identify(item)
        if is_ours:
            from harness.plugin.reporting_evidence import add_evidence

            add_evidence(item, report, error, self._destination.folder, self._destination.asked_for)
        return report


class Publisher:
    """In the controller: writes the reports when the run ends."""

    def __init__(self, config: pytest.Config, destination: Destination) -> None:
        self._destination = destination
        self._reports: list[pytest.TestReport | pytest.CollectReport] = []
        self._wanted = destination.asked_for and not config.getoption("collectonly")
        self._held = ExitStack()
        self._closing_line = ""
        xml = config.getoption("xmlpath", None)
        self._pytest_xml = Path(os.path.abspath(os.path.expanduser(os.path.expandvars(xml)))) if xml else None
        config.add_cleanup(self._held.close)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["chaos_started"] = self._destination.started

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if not self._wanted:
            return
        from harness.evidence.folder import JUNIT, open_folder

        try:
            folder = self._held.enter_context(open_folder(self._destination.folder))
        except InvalidInput as error:
            raise pytest.UsageError(error) from None
        if self._pytest_xml == folder / JUNIT:
            raise pytest.UsageError(f"--chaos-report writes {self._pytest_xml} itself. Drop --junitxml.")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._reports.append(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)

    @pytest.hookimpl(trylast=True)  # After pytest has written its XML, and others have had their say.
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._pytest_xml and any(map(outcome_of, self._reports)):
            from harness.evidence.junit import correct_pytest_xml

            if self._pytest_xml.is_file():
                correct_pytest_xml(self._pytest_xml)
        if self._wanted or any(hasattr(report, "chaos_bundle") for report in self._reports):
            self._publish(session)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._closing_line:
            terminalreporter.line(self._closing_line)

    def _publish(self, session: pytest.Session) -> None:
        from harness.evidence.folder import remove_old_runs
        from harness.evidence.reports import write_reports
        from harness.plugin.reporting_results import results_of_run

        try:
            page = write_reports(self._destination.folder, results_of_run(self._reports, session.exitstatus))
        except HarnessError as error:
            self._closing_line = f"condor-chaos could not write its report. {error}"
            if self._wanted:
                session.exitstatus = pytest.ExitCode.INTERNAL_ERROR
            return
        self._closing_line = f"condor-chaos report: {page}"
        if not self._wanted:
            remove_old_runs()
