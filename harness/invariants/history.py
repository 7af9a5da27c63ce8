"""What invariants are functions of: the timeline, and the pool's final state."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.timeline.timeline import Entry, FaultStep, JobEvent, LogLine
from harness.timeline.vocabulary import Event


class JobKey(NamedTuple):
    access_point: str
    id: str

    def __str__(self) -> str:
        return f"Job {self.id} on {self.access_point}"


class Breach(NamedTuple):
    text: str
    job: JobKey | None = None


@dataclass(frozen=True)
class Run:
    """One run as the job itself recorded it, in real seconds on the kernel's clock, which all nodes share."""

    node: str
    began: float
    last_seen: float
    result: str = ""


@dataclass(frozen=True)
class FinalState:
    """What was not read, or gave no answer, is absent here. An invariant claims nothing about it."""

    in_schedd: Mapping[JobKey, bool] = field(default_factory=dict)
    """Whether the queue or the history has the job."""
    runs: Mapping[JobKey, Sequence[Run]] = field(default_factory=dict)
    delivered: Mapping[JobKey, str] = field(default_factory=dict)
    """For each job that must succeed, the result that reached its access point, or ""."""
    dags: Sequence[JobKey] = ()
    """Those that must succeed."""
    claims: Sequence[str] = ()
    sandboxes: Sequence[str] = ()
    unfinished: Sequence[JobKey] = ()
    """Jobs that had their time to end after healing, and did not."""
    silent: Sequence[str] = ()
    """Daemons that had their time to answer after healing, and did not."""


class History:
    def __init__(self, timeline: Iterable[Entry], state: FinalState | None = None) -> None:
        self.state = state or FinalState()
        self.jobs: defaultdict[JobKey, list[JobEvent]] = defaultdict(list)
        self.lines: list[LogLine] = []
        self.fault_steps: list[FaultStep] = []
        for entry in timeline:
            if isinstance(entry, JobEvent):
                self._add_event(entry)
            elif isinstance(entry, LogLine):
                self.lines.append(entry)
            else:
                self.fault_steps.append(entry)

    def ending_of(self, job: JobKey) -> JobEvent | None:
        return next((event for event in self.jobs.get(job, ()) if event.ends_job), None)

    @property
    def unended(self) -> list[JobKey]:
        submitted = (job for job, events in self.jobs.items() if events[0].type is Event.SUBMIT)
        return [job for job in submitted if not self.ending_of(job)]

    def _add_event(self, event: JobEvent) -> None:
        """A daemon that restarts may log an event again, so a repeat counts once."""
        if event.job_id.endswith(".-1"):  # It is about a whole cluster.
            return
        events = self.jobs[JobKey(event.node, event.job_id)]
        if not (events and _is_repeat(events[-1], event)):
            events.append(event)


def _is_repeat(first: JobEvent, second: JobEvent) -> bool:
    def content(event: JobEvent) -> dict[str, object]:
        return {name: value for name, value in event.ad.items() if name != "EventTime"}

    # Two failed attempts can read the same.
    setbacks = (Event.JOB_EVICTED, Event.SHADOW_EXCEPTION)
    is_same_moment = first.time == second.time or first.type not in setbacks
    return first.type is second.type and is_same_moment and content(first) == content(second)
