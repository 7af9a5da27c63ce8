"""Invariants against loops. While a fault lasts a loop has a cause, so only calm stretches count."""

from collections import Counter
from collections.abc import Callable, Iterator
from heapq import merge

from harness.invariants.history import Breach, History, JobKey
from harness.timeline.timeline import FaultStep, JobEvent, begins_effect, ends_effect
from harness.timeline.vocabulary import Event

# One reconnect answers one disconnection. A few failed starts may follow a fault that has just been healed.
MAX_RECONNECTS = 3
MAX_RESTARTS = 9


def reconnect_storms(history: History) -> Iterator[Breach]:
    for job, count in _most_in_calm(history, lambda event: event.type is Event.JOB_RECONNECTED).items():
        if count > MAX_RECONNECTS:
            yield Breach(f"{job} reconnected {count} times with no fault in between.", job)


def restart_storms(history: History) -> Iterator[Breach]:
    def is_eviction(event: JobEvent) -> bool:
        # A job that exits and is put back by its own policy is doing what it was told.
        return event.type is Event.JOB_EVICTED and not event.ad.get("TerminatedAndRequeued")

    # One attempt can log both.
    exceptions = _most_in_calm(history, lambda event: event.type is Event.SHADOW_EXCEPTION)
    for job, count in (_most_in_calm(history, is_eviction) | exceptions).items():
        if count > MAX_RESTARTS:
            yield Breach(f"{job} was put back in the queue {count} times with no fault in between.", job)


def _most_in_calm(history: History, counts: Callable[[JobEvent], bool]) -> Counter[JobKey]:
    """For each job, the most such events in one stretch in which no fault acted."""
    events: list[JobEvent | FaultStep] = [e for job in history.jobs.values() for e in job if counts(e)]
    events.sort(key=lambda entry: entry.position)
    most, stretch, active = Counter[JobKey](), Counter[JobKey](), set[str]()
    for entry in merge(events, history.fault_steps, key=lambda entry: entry.position):
        if isinstance(entry, JobEvent):
            stretch[JobKey(entry.node, entry.job_id)] += not active
        elif begins_effect(entry.step):
            active.add(entry.fault)
            most, stretch = most | stretch, Counter()
        elif ends_effect(entry.step):
            active.discard(entry.fault)
    return most | stretch
