"""Invariants against loops. While a fault lasts a loop has a cause, so only calm stretches count."""

from collections import Counter
from collections.abc import Iterator

from fault_injectors.contract import BEGINS_EFFECT, ENDS_EFFECT
from harness.invariants.facts import Violation
from harness.jobs.job import JobKey
from harness.timeline.timeline import FaultStep, JobEvent
from harness.timeline.vocabulary import Event

# For each event: the invariant, how many of it a job may log in one calm stretch, and what that is called.
# One reconnect answers one disconnection. A few failed starts may follow a fault that has just been healed.
_LIMITS = {
    Event.JOB_RECONNECTED: ("reconnect-storm", 3, "reconnected"),
    Event.JOB_EVICTED: ("restart-storm", 9, "was put back in the queue"),
    Event.SHADOW_EXCEPTION: ("restart-storm", 9, "was put back in the queue"),
    Event.JOB_HELD: ("restart-storm", 9, "was held"),
}
HELD_BY_USER = 1


class StormChecker:
    """Counts each job's setbacks since a fault last acted."""

    def __init__(self) -> None:
        self._active_faults: set[str] = set()
        self._counts: Counter[tuple[JobKey, Event]] = Counter()
        self._found: dict[tuple[JobKey, str], Violation] = {}

    def see_step(self, step: FaultStep) -> None:
        """Note that a calm stretch ends or begins."""
        if step.kind in BEGINS_EFFECT:
            self._active_faults.add(step.fault)
            self._counts.clear()
        elif step.kind in ENDS_EFFECT:
            self._active_faults.discard(step.fault)

    def see_event(self, job: JobKey, event: JobEvent) -> None:
        """Count the event, unless it was asked for. Retries are held to the job's own max_retries."""
        was_asked_for = (
            event.ad.get("TerminatedAndRequeued") or event.ad.get("HoldReasonCode") == HELD_BY_USER
        )
        if event.type in _LIMITS and not self._active_faults and not was_asked_for:
            invariant, most, verb = _LIMITS[event.type]
            self._counts[job, event.type] += 1
            if (count := self._counts[job, event.type]) > most:
                text = f"{job} {verb} {count} times with no fault in between."
                self._found[job, invariant] = Violation(invariant, text, job)

    def violations(self) -> Iterator[Violation]:
        """Give the storms so far."""
        yield from self._found.values()
