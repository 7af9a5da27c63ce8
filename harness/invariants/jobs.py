"""Invariants of one job's life."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from harness.invariants.facts import FinalState, JobLife, Violation
from harness.jobs.job import JobKey
from harness.timeline.vocabulary import ENDINGS, Event

# After any of these, the job may start again.
EXPLANATIONS = (Event.JOB_EVICTED, Event.SHADOW_EXCEPTION, Event.JOB_RECONNECT_FAILED, Event.JOB_HELD)
_SIGNS_OF_LIFE = (Event.EXECUTE, Event.JOB_EVICTED, Event.JOB_HELD, Event.JOB_RELEASED)

Lives = Mapping[JobKey, JobLife]


def why_illegal(job: JobLife, event: Event) -> str:
    """Say what is wrong with the job logging that event next, if anything is."""
    if event is Event.SUBMIT:
        return "after other events" if job.events else ""
    if event in _SIGNS_OF_LIFE and (ending := job.latest_kind(*ENDINGS)):
        return f"after {ending.name}"
    if event is Event.EXECUTE and job.is_held:
        return "while it was held"
    is_disconnected = job.latest_kind(Event.JOB_DISCONNECTED, Event.JOB_RECONNECTED) is Event.JOB_DISCONNECTED
    if event is Event.JOB_RECONNECTED and not is_disconnected:
        return "without having been disconnected"
    if event is Event.JOB_UNSUSPENDED and not job.latest(Event.JOB_SUSPENDED):
        return "without having been suspended"
    return "" if job.events else "before SUBMIT"


def lost(jobs: Lives, state: FinalState) -> Iterator[Violation]:
    """Find the jobs that have left the queue without the result that was due."""
    for key in state.vanished:
        yield Violation(
            "job-lost", f"{key} never ended, and is neither in the queue nor in the history.", key
        )
    for key, has_result in state.delivered.items():
        if jobs[key].ending and not jobs[key].succeeded:
            yield Violation("job-lost", f"{key} left the queue without having succeeded.", key)
        elif jobs[key].ending and not has_result:
            text = f"{key} is said to have succeeded, and no result of its own came back."
            yield Violation("job-lost", text, key)


def double_runs(state: FinalState) -> Iterator[Violation]:
    """Find the jobs that, by their own records, ran twice at once."""
    for key, runs in state.runs.items():
        for first, second in pairwise(sorted(runs, key=lambda run: run.began)):
            if second.began < first.last_seen:
                text = f"{key} began on {second.node} while it still ran on {first.node}."
                yield Violation("double-run", text, key)


def endless_retries(jobs: Lives, state: FinalState) -> Iterator[Violation]:
    """Find the jobs that were retried more often than they had asked."""
    for key, most in state.max_retries.items():
        if (retries := jobs[key].retries) > most:
            text = f"{key} was put back in the queue {retries} times, and its max_retries is {most}."
            yield Violation("restart-storm", text, key)
