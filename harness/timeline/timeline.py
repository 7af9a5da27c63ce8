"""One record of faults, job events and daemon log lines.

Entries stand in the order in which they were recorded. That is exact within a log and on either side of a
mark. Between logs, sort by `time`.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

from containers.clock import Clock
from harness.timeline.vocabulary import ENDINGS, Ad, Event


@dataclass(frozen=True, order=True)
class Mark:
    """A moment. What was logged before it lies before `position` on the timeline."""

    position: int
    time: datetime


@dataclass(frozen=True, slots=True)
class JobEvent:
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
        return self.type in ENDINGS


@dataclass(frozen=True, slots=True)
class LogLine:
    position: int
    time: datetime
    node: str
    path: str
    text: str

    @property
    def log(self) -> str:
        return PurePosixPath(self.path).name.removesuffix(".old")


@dataclass(frozen=True, slots=True)
class FaultStep:
    position: int
    time: datetime
    fault: str
    step: str
    node: str
    endangered: frozenset[str] = frozenset()
    """The nodes whose daemons this fault can end."""


def begins_effect(step: str) -> bool:
    return step in ("injecting", "on")


def ends_effect(step: str) -> bool:
    """A fault that strikes once is over when it has hit."""
    return step in ("healing", "off", "not injected", "probe after injecting: False") or step.startswith(
        "hit "
    )


Entry = JobEvent | LogLine | FaultStep


class Timeline:
    def __init__(self, clock: Clock | None = None) -> None:
        self.now = (clock or Clock()).now
        self._entries: list[Entry] = []
        self._events: defaultdict[tuple[str, str], list[JobEvent]] = defaultdict(list)
        self._lines: defaultdict[str, list[LogLine]] = defaultdict(list)
        self._changed = threading.Condition()

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries.copy())

    def __len__(self) -> int:
        return len(self._entries)

    def events_of(self, node: str, job_id: str) -> list[JobEvent]:
        return self._events[node, job_id].copy()

    def lines_of(self, node: str) -> list[LogLine]:
        return self._lines[node].copy()

    def wait_for_event(self, node: str, job_id: str, known: int, seconds: float) -> None:
        """Wait until the job has more than `known` events, or the time is up."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._events[node, job_id]) > known, seconds)

    def add_event(self, node: str, attributes: dict[str, Any], text: str) -> None:
        ad = Ad(attributes)
        job_id = f"{ad['Cluster']}.{ad.get('Proc', -1)}"
        time = datetime.fromisoformat(ad["EventTime"]).replace(tzinfo=UTC)  # Nodes run on UTC.
        with self._changed:
            event = JobEvent(len(self), time, node, job_id, Event(ad["EventTypeNumber"]), ad, text)
            self._entries.append(event)
            self._events[node, job_id].append(event)
            self._changed.notify_all()

    def add_lines(self, node: str, lines: list[tuple[str, str]]) -> None:
        """Interleaves the files by time, and keeps each one's own order."""
        now, latest, stamped = self.now(), dict[str, datetime](), []
        for path, text in lines:
            time = _stamp(text) or latest.get(path, now)  # A line with no stamp continues the one before it.
            latest[path] = max(time, latest.get(path, time))
            stamped.append((latest[path], path, text))
        with self._changed:
            for time, path, text in sorted(stamped, key=lambda line: line[0]):
                line = LogLine(len(self), time, node, path, text)
                self._entries.append(line)
                self._lines[node].append(line)

    def add_fault_step(self, node: str, fault: str, step: str, endangered: frozenset[str]) -> None:
        with self._changed:
            self._entries.append(FaultStep(len(self), self.now(), fault, step, node, endangered))


def _stamp(line: str) -> datetime | None:
    """The time in HTCondor's default prefix, `01/31/27 12:00:00`. strptime would take ten times as long."""
    clock = line[9:].partition(" ")[0]
    try:
        return datetime.fromisoformat(f"20{line[6:8]}-{line[:2]}-{line[3:5]}T{clock}Z")
    except ValueError:
        return None
