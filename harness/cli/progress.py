"""A pytest plugin that shows `run` at work: a line for each finished test, and a live view in a terminal."""

from collections.abc import Sequence

import pytest
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column
from rich.text import Text

from harness.evidence.scrub import Scrubber
from harness.evidence.terminal import label
from harness.evidence.text import printable
from harness.plugin.reporting_results import Phases, result_of


class RunProgress:
    """This plugin prints each test's result as it ends, and lists the running tests in a terminal."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._phases = Phases()
        self._running: dict[str, TaskID] = {}
        self._finished = self._total = 0
        name_column = Column(no_wrap=True, overflow="ellipsis", ratio=1)
        self._live = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False, table_column=name_column),
            BarColumn(20),
            TimeElapsedColumn(),
            console=console,
            disable=not console.is_interactive,
            expand=True,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._overall = self._live.add_task("Collecting tests", total=None)

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        """Start the live view, if the output is a terminal."""
        if not self._live.disable:
            self._live.start()
            session.config.add_cleanup(self._live.stop)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Take the number of tests from this process."""
        self._show_count(len(session.items))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        """Take the number of tests from an xdist worker."""
        self._show_count(len(ids))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        """Add the test to the live view."""
        if nodeid not in self._running:
            self._running[nodeid] = self._live.add_task(f"  {printable(nodeid)}", total=None)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Print the test's result once its last phase is reported."""
        reports = self._phases.add(report)
        if not reports:
            return
        if report.nodeid in self._running:
            self._live.remove_task(self._running.pop(report.nodeid))
        self._finished += 1
        self._show_count(self._total)
        result = Scrubber().result(result_of(reports))
        place = f"[{self._finished:{len(str(self._total))}}/{self._total}]"
        parts = (
            (place, "dim"),
            f" {printable(result.title)} ",
            label(result),
            (f" in {result.seconds:.1f} s", "dim"),
        )
        self._console.print(Text.assemble(*parts), soft_wrap=True)

    def _show_count(self, total: int) -> None:
        self._total = total
        description = f"{self._finished} of {total} tests done"
        self._live.update(self._overall, description=description, completed=self._finished, total=total)
