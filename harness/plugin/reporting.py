"""A run's evidence. The heavy modules are imported only in a run that has some to collect or publish."""

import os
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import pytest

from containers.errors import HarnessError, InvalidInput
from harness.plugin.outcomes import Report, concerns_harness, outcome_of
from pytest_condor_chaos.owners import pools_of


class Destination:
    """Where the run's evidence goes. The controller and its workers must agree on that."""

    def __init__(self, config: pytest.Config, began: float) -> None:
        given = config.getoption("chaos_report")
        self.asked_for = given is not None
        self._given = config.invocation_params.dir / os.path.expanduser(given) if given else None
        self._began = began

    @property
    def folder(self) -> Path:
        from harness.evidence.folder import default_folder

        return self._given or default_folder(self._began)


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

    def add_to(self, report: pytest.TestReport, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Add to the report of one phase, once its outcome has been settled."""
        error = call.excinfo.value if call.excinfo else None
        is_ours = concerns_harness(item, error)
        if is_ours or self._destination.asked_for:
            from harness.plugin.reporting_identity import identify

            vars(report)["chaos_test"] = identify(item)
        if is_ours:
            from harness.plugin.reporting_evidence import add_evidence

            add_evidence(item, report, error, self._destination.folder, self._destination.asked_for)


class Publisher:
    """In the controller: writes the reports when the run ends."""

    def __init__(self, config: pytest.Config, destination: Destination, reports: Sequence[Report]) -> None:
        self._destination, self._reports = destination, reports
        self._wanted = destination.asked_for and not config.getoption("collectonly")
        self._held = ExitStack()
        self._closing_line = ""
        self._pytest_xml = _pytest_xml(config)
        config.add_cleanup(self._held.close)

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


def _pytest_xml(config: pytest.Config) -> Path | None:
    """The file of --junitxml. A test may have changed the working folder by now."""
    if not (given := config.getoption("xmlpath", None)):
        return None
    return Path(os.path.abspath(config.invocation_params.dir / os.path.expanduser(os.path.expandvars(given))))
