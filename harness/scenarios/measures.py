"""What a stretch of the timeline says about a pool's output. Pure functions."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from harness import Event, Mark
from harness.invariants.history import Lives
from harness.jobs.job import JobKey
from harness.timeline.timeline import Entry, JobEvent, LogLine

_SLOT_CHANGE = re.compile(r"(slot[\d_]+)\S*: Changing (state and activity|state|activity): \S+ -> (\S+)")


@dataclass(frozen=True)
class Throughput:
    """What a pool got done in a stretch of time, and what it wasted."""

    finished: int
    failed_starts: int
    wasted_busy: float
    """Slot-seconds in Claimed/Busy with no job executing."""
    wasted_idle: float
    """Slot-seconds in Claimed/Idle."""

    def __str__(self) -> str:
        return (
            f"{self.finished} jobs finished, {self.failed_starts} failed starts, "
            f"{self.wasted_busy + self.wasted_idle:.0f} slot-seconds wasted "
            f"({self.wasted_busy:.0f} Claimed/Busy, {self.wasted_idle:.0f} Claimed/Idle)"
        )


def throughput(timeline: Iterable[Entry], start: Mark, end: Mark) -> Throughput:
    """Measure a stretch that begins with no job running."""
    entries = [entry for entry in timeline if start.position <= entry.position < end.position]
    finished, jobs = 0, Lives()
    executing: dict[str, datetime] = {}
    useful = 0.0
    for event in (entry for entry in entries if isinstance(entry, JobEvent)):
        jobs[JobKey(event.node, event.job_id)].add(event)
        if event.type is Event.EXECUTE:
            executing[event.job_id] = event.time
        elif event.type in (Event.JOB_TERMINATED, Event.JOB_EVICTED):
            began = executing.pop(event.job_id, None)
            finished += event.type is Event.JOB_TERMINATED
            useful += (event.time - (began or event.time)).total_seconds()
    useful += sum((end.time - began).total_seconds() for began in executing.values())
    seconds = _slot_seconds((entry for entry in entries if isinstance(entry, LogLine)), end.time)
    busy = max(0.0, seconds["Claimed", "Busy"] - useful)
    failed_starts = sum(job.failed_starts for job in jobs.values())
    return Throughput(finished, failed_starts, busy, seconds["Claimed", "Idle"])


def _slot_seconds(lines: Iterable[LogLine], end: datetime) -> dict[tuple[str, str], float]:
    """The time that slots spent in each state and activity, from the startds' logs."""
    seconds: dict[tuple[str, str], float] = defaultdict(float)
    slots: dict[tuple[str, str], tuple[str, str, datetime]] = {}
    for line in lines:
        if change := _SLOT_CHANGE.search(line.text):
            slot, kind, target = change.groups()
            state, activity, since = slots.get((line.node, slot), ("Unclaimed", "Idle", line.time))
            seconds[state, activity] += (line.time - since).total_seconds()
            now = {"state": f"{target}/{activity}", "activity": f"{state}/{target}"}.get(kind, target)
            state, activity = now.split("/")
            slots[line.node, slot] = (state, activity, line.time)
    for state, activity, since in slots.values():
        seconds[state, activity] += (end - since).total_seconds()
    return seconds
