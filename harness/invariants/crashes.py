"""The invariant that daemons stay up.

A crash shows in a log, or as a process that is gone with no word of an orderly exit. So a log that is
moved, full or switched off cannot hide a daemon's death.
"""

import re
from collections import Counter
from collections.abc import Iterator

from containers.condor.node import daemon_name
from harness.invariants.facts import Violation
from harness.timeline.timeline import DaemonGone, Excuse, LogLine

# Every line of interest holds one of these, which is quicker to look for than each pattern.
_CLUE = re.compile("pid |Assertion ERROR|Caught signal")
_MASTERS_REPORT = re.compile(
    r"The (\w+) \(pid (\d+)\) (died due to .*|exited with status \d+|was killed because)"
)
_OWN_EXIT = re.compile(r"\(condor_(MASTER)\) pid (\d+) (EXITING WITH STATUS \d+)")
_PROCD_REPORT = re.compile(r"(procd) \(pid = (\d+)\) (exited unexpectedly)")
# The schedd ends its shadows with SIGKILL without a word. The startd says so before it kills a starter.
_PARENTS_REPORT = re.compile(
    r"(Shadow|[Ss]tarter) pid (\d+) (died with signal (?!9\b|15\b|3\b)|died on signal (?!15\b|3\b))"
)
_KILL_ANNOUNCED = re.compile(r"[Ss]tarter \(pid (\d+)\) is not responding")
_REPORTS = (_MASTERS_REPORT, _OWN_EXIT, _PROCD_REPORT, _PARENTS_REPORT)
# Status 99 asks not to be restarted.
_ORDERLY = re.compile(r".*status (0|99)", re.IGNORECASE)
# Left out is an assertion of 23.9's that does no harm: it fails as a process exits during a file transfer.
_LAST_WORDS = re.compile(r'ERROR "Assertion ERROR on(?! \(daemonCore\).*file_transfer)|Caught signal \d+:')
# SIGILL, SIGBUS, SIGFPE and SIGSEGV are the program's own doing, whatever else goes on. The one exception
# is a shadow that a fault names: on 23.9 that is how it ends if its owner has no account.
_INEXCUSABLE = re.compile(r"signal (4|7|8|11)\b")

Process = tuple[str, int]


class CrashChecker:
    """Holds each death against the faults that were acting on that very daemon when it came."""

    def __init__(self) -> None:
        self._excuses: Counter[tuple[str, str]] = Counter()
        self._was_excused: dict[Process, bool] = {}
        self._reported: set[Process] = set()
        self._killed_by_parent: set[Process] = set()
        self._found: list[Violation] = []
        self.unreported: dict[Process, str] = {}
        """The daemons that are gone, with no excuse, and so far with no word of how."""
        self.ended_by_fault: set[tuple[str, str]] = set()
        """The node and name of each daemon whose latest death is excused."""

    def is_excused(self, node: str, daemon: str) -> bool:
        """Tell whether a fault that can end that daemon is acting now."""
        return self._excuses[node, daemon] > 0 or self._excuses[node, ""] > 0

    def see_excuse(self, excuse: Excuse) -> None:
        """Note that a fault begins or ceases to act on a daemon."""
        self._excuses[excuse.node, excuse.daemon] += 1 if excuse.begins else -1

    def see_gone(self, gone: DaemonGone) -> None:
        """Note a process that is missing. Its master may report on it only later."""
        process = (gone.node, gone.pid)
        self._was_excused[process] = self.is_excused(gone.node, gone.daemon)
        self.ended_by_fault.discard((gone.node, gone.daemon))
        if self._was_excused[process]:
            self.ended_by_fault.add((gone.node, gone.daemon))
        elif process not in self._reported and gone.daemon not in ("PROCD", "STARTER"):  # These come and go.
            self.unreported[process] = gone.daemon

    def see_line(self, line: LogLine) -> None:
        """Look for word of a death."""
        if not _CLUE.search(line.text):
            return
        if announcement := _KILL_ANNOUNCED.search(line.text):
            self._killed_by_parent.add((line.node, int(announcement[1])))
        if report := next(filter(None, (pattern.search(line.text) for pattern in _REPORTS)), None):
            daemon, process, how = daemon_name(report[1]), (line.node, int(report[2])), report[3]
            self._reported.add(process)
            self.unreported.pop(process, None)
            # The Kerberos credmon is a script, which has no other way to stop than by the master's SIGTERM.
            if _ORDERLY.fullmatch(how) or (daemon.startswith("CREDMON") and "signal 15 " in how):
                return
            is_excused = self._was_excused.get(process, self.is_excused(line.node, daemon))
            is_excused |= process in self._killed_by_parent
        elif _LAST_WORDS.search(line.text):
            daemon, is_excused = line.daemon, self.is_excused(line.node, line.daemon)
        else:
            return
        if _INEXCUSABLE.search(line.text):
            is_excused = daemon == "SHADOW" and self._excuses[line.node, daemon] > 0
        if not is_excused:
            self._found.append(Violation("daemon-crash", f"{line.node} {line.log}: {line.text}"))

    def violations(self) -> Iterator[Violation]:
        """Give the crashes so far."""
        yield from self._found
        for (node, pid), daemon in self.unreported.items():
            text = f"The {daemon} on {node} (pid {pid}) is gone, and no log says that it ended in good order."
            yield Violation("daemon-crash", text)
