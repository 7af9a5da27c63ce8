"""Invariants of one job's life."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from harness.invariants.history import Breach, History, JobKey
from harness.timeline.timeline import JobEvent
from harness.timeline.vocabulary import ENDINGS, Event

# After any of these, the job may start again.
EXPLANATIONS = (
    Event.JOB_EVICTED,
    Event.SHADOW_EXCEPTION,
    Event.JOB_RECONNECT_FAILED,
    Event.JOB_HELD,
    Event.JOB_TERMINATED,  # That is an illegal order, and one report is enough.
)
_SIGNS_OF_LIFE = (Event.EXECUTE, Event.JOB_EVICTED, Event.JOB_HELD, Event.JOB_RELEASED)


def lost(history: History) -> Iterator[Breach]:
    state = history.state
    for job in history.unended:
        if state.in_schedd.get(job) is False:
            yield Breach(f"{job} never ended, and is neither in the queue nor in the history.", job)
    for job in (*state.delivered, *state.dags):
        if not (ending := history.ending_of(job)):
            continue
        results = {run.result for run in state.runs.get(job, ()) if run.result}
        if ending.ad.get("ReturnValue") != 0:
            yield Breach(f"{job} left the queue without having succeeded.", job)
        elif job in state.delivered and state.delivered[job] not in results:
            yield Breach(f"{job} is said to have succeeded, and no result of its own came back.", job)


def double_runs(history: History) -> Iterator[Breach]:
    for job, runs in history.state.runs.items():
        for first, second in combinations(sorted(runs, key=lambda run: run.began), 2):
            if second.began < first.last_seen:
                yield Breach(f"{job} began on {second.node} while it still ran on {first.node}.", job)


def unexplained_reruns(history: History) -> Iterator[Breach]:
    for job, events in history.jobs.items():
        start = None
        for event in events:
            if event.type is Event.EXECUTE and start and not _log_may_have_gaps(history, job, start, event):
                yield Breach(f"{job} began again, and no event says that its last run had ended.", job)
                break
            start = event if event.type is Event.EXECUTE else None if event.type in EXPLANATIONS else start
        else:
            runs = len(history.state.runs.get(job, ()))
            reasons = sum(event.type in EXPLANATIONS and not event.ends_job for event in events)
            if runs > reasons + 1 and not _log_may_have_gaps(history, job, events[0], events[-1]):
                yield Breach(f"{job} recorded {runs} runs, and its events explain {reasons + 1}.", job)


def illegal_orders(history: History) -> Iterator[Breach]:
    for job, events in history.jobs.items():
        for index, event in enumerate(events):
            if wrong := _why_illegal(event.type, [earlier.type for earlier in events[:index]]):
                yield Breach(f"{job} logged {event.type.name} {wrong}.", job)
                break


def _why_illegal(event: Event, before: Sequence[Event]) -> str:
    def latest(*kinds: Event) -> Event | None:
        return next((kind for kind in reversed(before) if kind in kinds), None)

    if event is Event.SUBMIT:
        return "after other events" if before else ""
    if event in _SIGNS_OF_LIFE and (ending := latest(*ENDINGS)):
        return f"after {ending.name}"
    if event is Event.EXECUTE and latest(Event.JOB_HELD, Event.JOB_RELEASED) is Event.JOB_HELD:
        return "while it was held"
    if event is Event.JOB_RECONNECTED and latest(Event.JOB_DISCONNECTED, event) is not Event.JOB_DISCONNECTED:
        return "without having been disconnected"
    if event is Event.JOB_UNSUSPENDED and not latest(Event.JOB_SUSPENDED):
        return "without having been suspended"
    return "" if before else "before SUBMIT"


def _log_may_have_gaps(history: History, job: JobKey, since: JobEvent, until: JobEvent) -> bool:
    """The access point writes the events, and a daemon that a fault has ended there writes none."""
    return any(
        since.position < step.position < until.position and job.access_point in step.endangered
        for step in history.fault_steps
    )
