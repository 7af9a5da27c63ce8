"""One record of faults, job events and daemon log lines.

Entries stand in the order in which they were recorded. That is exact within a log and on either side of a
mark. Between logs, sort by `time`.
"""

import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

from containers.clock import Clock
from fault_injectors.contract import StepKind
from harness.timeline.vocabulary import ENDINGS, Ad, Event


@dataclass(frozen=True, order=True)
class Mark:
    """A moment. What was logged before it lies before `position` on the timeline."""

    position: int
    time: datetime


@dataclass(frozen=True, slots=True)
class JobEvent:
    """One event of a job's log."""

    position: int
    time: datetime
    node: str
    """The access point. Each numbers its jobs by itself."""
    job_id: str
    type: Event
    ad: Ad = field(repr=False)
    text: str = field(repr=False)

    @property
    def ends_job(self) -> bool:
        """Whether the job leaves the queue with this event."""
        return self.type in ENDINGS

    @property
    def machine(self) -> str:
        """Where an EXECUTE event has the job run, in small letters."""
        return str(self.ad.get("SlotName", "")).rpartition("@")[2].lower()


@dataclass(frozen=True, slots=True)
class LogLine:
    """One line of a daemon's log."""

    position: int
    time: datetime
    node: str
    path: str
    text: str
    daemon: str = ""
    """The one that wrote it, where that is known."""

    @property
    def log(self) -> str:
        """The name of its file, as it was before any rotation."""
        return PurePosixPath(self.path).name.removesuffix(".old")


@dataclass(frozen=True, slots=True)
class FaultStep:
    """One step of a fault's life, such as its injection or a probe."""

    position: int
    time: datetime
    fault: str
    kind: StepKind
    step: str
    """The kind and any detail, in words."""
    node: str


@dataclass(frozen=True, slots=True)
class DaemonGone:
    """A daemon's process was there at one look, and not at the next."""

    node: str
    daemon: str
    pid: int


@dataclass(frozen=True, slots=True)
class Excuse:
    """A fault that can end this daemon begins or ceases to act. An empty name stands for all of them."""

    node: str
    daemon: str
    begins: bool


Entry = JobEvent | LogLine | FaultStep
# What only the invariants read. A remark has its place among the entries, and no time of its own.
Remark = DaemonGone | Excuse


class Timeline:
    """All that is known to have happened in one pool. Iterating gives its entries."""

    def __init__(self, clock: Clock | None = None) -> None:
        self.now = (clock or Clock()).now
        self._entries: list[Entry | Remark] = []
        self._events: defaultdict[tuple[str, str], list[JobEvent]] = defaultdict(list)
        self._lines: defaultdict[str, list[LogLine]] = defaultdict(list)
        self._changed = threading.Condition()

    def __iter__(self) -> Iterator[Entry]:
        return (entry for entry in self._entries.copy() if not isinstance(entry, Remark))

    def __len__(self) -> int:
        return len(self._entries)

    def since(self, position: int) -> list[Entry | Remark]:
        """Give all that stands at that position or later."""
        return self._entries[position:]

    def events_of(self, node: str, job_id: str) -> list[JobEvent]:
        """Give the events of one job of that access point."""
        return self._events[node, job_id].copy()

    def lines_of(self, node: str, position: int) -> list[LogLine]:
        """Give the node's log lines from that position on."""
        lines = self._lines[node]
        return lines[bisect_left(lines, position, key=lambda line: line.position) :]

    def wait_for_event(self, node: str, job_id: str, known: int, seconds: float) -> None:
        """Wait until the job has more than `known` events, or the time is up."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._events[node, job_id]) > known, seconds)

    def add_event(self, node: str, attributes: dict[str, Any], text: str) -> None:
        """Record an event as the access point's JobEventLog has read it."""
        ad = Ad(attributes)
        job_id = f"{ad['Cluster']}.{ad.get('Proc', -1)}"
        time = datetime.fromisoformat(ad["EventTime"]).replace(tzinfo=UTC)  # Nodes run on UTC.
        with self._changed:
            event = JobEvent(len(self), time, node, job_id, Event(ad["EventTypeNumber"]), ad, text)
            self._entries.append(event)
            self._events[node, job_id].append(event)
            self._changed.notify_all()

    def add_lines(
        self, node: str, lines: list[tuple[str, str]], writer_of: Callable[[str], str] = lambda _: ""
    ) -> None:
        """Record (path, text) pairs. The files are interleaved by time, and each keeps its own order."""
        now, latest, stamped = self.now(), dict[str, datetime](), []
        for path, text in lines:
            time = _stamp(text) or latest.get(path, now)  # A line with no stamp continues the one before it.
            latest[path] = max(time, latest.get(path, time))
            stamped.append((latest[path], path, text))
        writers = {path: writer_of(path) for path in latest}
        with self._changed:
            for time, path, text in sorted(stamped, key=lambda line: line[0]):
                line = LogLine(len(self), time, node, path, text, writers[path])
                self._entries.append(line)
                self._lines[node].append(line)

    def add_fault_step(self, node: str, fault: str, kind: StepKind, detail: str = "") -> None:
        """Record a step of a fault on that node, as of now."""
        with self._changed:
            step = f"{kind} {detail}".strip()
            self._entries.append(FaultStep(len(self), self.now(), fault, kind, step, node))

    def add_remark(self, remark: Remark) -> None:
        """Record something for the invariants."""
        with self._changed:
            self._entries.append(remark)


def _stamp(line: str) -> datetime | None:
    """The time in HTCondor's default prefix, `01/31/27 12:00:00`. strptime would take ten times as long."""
    clock = line[9:].partition(" ")[0]
    try:
        return datetime.fromisoformat(f"20{line[6:8]}-{line[:2]}-{line[3:5]}T{clock}Z")
    except ValueError:
        return None
