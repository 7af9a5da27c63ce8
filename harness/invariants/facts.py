"""What the invariants are about: a job's life, the pool's final state, and a violation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.jobs.job import JobKey
from harness.timeline.timeline import JobEvent
from harness.timeline.vocabulary import ENDINGS, Event

# In the order in which one attempt can log them all.
_INTERRUPTIONS = (Event.SHADOW_EXCEPTION, Event.JOB_EVICTED, Event.JOB_HELD)


class Violation(NamedTuple):
    """One way in which a pool broke an invariant."""

    invariant: str
    text: str
    job: JobKey | None = None

    def __str__(self) -> str:
        return f"{self.invariant}: {self.text}"


class JobLife:
    """One job's events, and what they add up to."""

    def __init__(self, key: JobKey) -> None:
        self.key = key
        self.events: list[JobEvent] = []
        self.starts = 0
        self.failed_starts = 0
        """The attempts that ended before the job ran."""
        self.retries = 0
        """How often it exited, and was put back in the queue by its own policy."""
        self._latest: dict[Event, JobEvent] = {}

    def add(self, event: JobEvent) -> None:
        """Take in the job's next event."""
        if event.type in _INTERRUPTIONS:
            earlier_parts = _INTERRUPTIONS[: _INTERRUPTIONS.index(event.type)]
            is_same_attempt = bool(self.events) and self.events[-1].type in earlier_parts
            if not is_same_attempt and self.latest_kind(Event.EXECUTE, *_INTERRUPTIONS) is not Event.EXECUTE:
                self.failed_starts += 1
        if event.type is Event.EXECUTE:
            self.starts += 1
        if event.ad.get("TerminatedAndRequeued"):
            self.retries += 1
        self.events.append(event)
        self._latest[event.type] = event

    def latest(self, *kinds: Event) -> JobEvent | None:
        """Give the last event of any of these kinds."""
        found = (self._latest[kind] for kind in kinds if kind in self._latest)
        return max(found, key=lambda event: event.position, default=None)

    def latest_kind(self, *kinds: Event) -> Event | None:
        """Tell which of these kinds was logged last."""
        return event.type if (event := self.latest(*kinds)) else None

    @property
    def attempts(self) -> int:
        """How often HTCondor has tried to run it."""
        return self.starts + self.failed_starts

    @property
    def ending(self) -> JobEvent | None:
        """The event with which it left the queue."""
        return self.latest(Event.JOB_TERMINATED) or self.latest(Event.JOB_ABORTED)

    @property
    def succeeded(self) -> bool:
        """Whether it has exited with 0."""
        return self.ending is not None and self.ending.ad.get("ReturnValue") == 0

    @property
    def is_held(self) -> bool:
        """Whether it is held now."""
        return self.latest_kind(Event.JOB_HELD, Event.JOB_RELEASED, *ENDINGS) is Event.JOB_HELD


@dataclass(frozen=True)
class Run:
    """One run as the job itself recorded it, in real seconds on the kernel's clock, which all nodes share."""

    node: str
    began: float
    last_seen: float
    result: str = ""


@dataclass(frozen=True)
class FinalState:
    """What was read from the pool at the end, beside its timeline."""

    vanished: Sequence[JobKey] = ()
    """The jobs that logged no end, and that neither the queue nor the history has."""
    max_retries: Mapping[JobKey, int] = field(default_factory=dict)
    runs: Mapping[JobKey, Sequence[Run]] = field(default_factory=dict)
    delivered: Mapping[JobKey, bool] = field(default_factory=dict)
    """For each job that must succeed, whether its own result has reached its access point."""
    unrecovered: Sequence[Violation] = ()
    """What was still amiss when the pool had had its time to recover."""
