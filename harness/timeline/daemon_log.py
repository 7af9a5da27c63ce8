"""Expectations about one daemon's log on one node."""

import re

from containers.errors import InvalidInput
from harness.errors import ExpectationFailed
from harness.timeline import explain
from harness.timeline.limits import WITHIN_FLOOR, TimeLimit
from harness.timeline.monitor import Monitor
from harness.timeline.timeline import LogLine, Mark

LAST_LINES = 8


def compiled(regex: str | re.Pattern[str]) -> re.Pattern[str]:
    """Compile a test's regular expression, or refuse it as bad input."""
    try:
        return re.compile(regex)
    except re.error as error:
        raise InvalidInput(f"{regex!r} is not a regular expression: {error}.") from None


class DaemonLog:
    """One daemon's log, with its rotated and per-slot files."""

    def __init__(self, monitor: Monitor, node: str, path: str) -> None:
        self._monitor = monitor
        self._node = node
        self._path = path
        self._cursor = 0
        monitor.include_log(node, path)

    @property
    def lines(self) -> list[LogLine]:
        """All of its lines so far."""
        self._monitor.sync_logs(self._node)
        return self._lines_from(0)

    def expect(
        self, regex: str | re.Pattern[str], *, within: float | None = None, since: Mark | None = None
    ) -> LogLine:
        """Wait for a line after the cursor in which the regex is found, and move the cursor past it."""
        pattern = compiled(regex)
        limit = self._monitor.limit(within, WITHIN_FLOOR)
        start = unread = self._monitor.news_start(self._cursor, since)
        wait = 0.0
        while True:
            last_look = not limit.left
            self._monitor.sync_logs(self._node, self._path, wait)
            self._monitor.keep_up()
            for line in self._lines_from(unread):
                unread = line.position + 1
                if pattern.search(line.text) and limit.covers(line.time, self._monitor.nodes[self._node]):
                    limit.check_answered_in_time()
                    self._cursor = unread
                    return line
            if last_look:
                raise self._missed(pattern, limit, start)
            wait = min(1.0, limit.left)

    def _lines_from(self, position: int) -> list[LogLine]:
        return [
            line
            for line in self._monitor.timeline.lines_of(self._node, position)
            if f"{line.path}.".startswith(f"{self._path}.")
        ]

    def _missed(self, pattern: re.Pattern[str], limit: TimeLimit, start: int) -> ExpectationFailed:
        self._monitor.mark()
        lines = self._lines_from(0)
        early = [line.text for line in lines if line.position < start and pattern.search(line.text)]
        return ExpectationFailed(
            explain.message(
                f"Expected /{pattern.pattern}/ in {self._path} on {self._node} within {limit}.",
                explain.section("Matching lines that came too early to count", early[-3:]) if early else "",
                explain.section("Its last lines", (line.text for line in lines[-LAST_LINES:])),
                explain.fault_list(self._monitor.active_faults),
                explain.telling_lines(entry for entry in self._monitor.timeline if entry.position >= start),
            )
        )
