"""A timeline as the invariants see it. Each entry is taken in once, however often they are checked."""

from collections.abc import Collection, Iterator

from harness.invariants import jobs
from harness.invariants.crashes import CrashChecker
from harness.invariants.facts import FinalState, JobLife, Violation
from harness.invariants.storms import StormChecker
from harness.jobs.job import JobKey
from harness.timeline.timeline import DaemonGone, Excuse, FaultStep, JobEvent, LogLine, Timeline
from harness.timeline.vocabulary import Event

_EVENT_WRITERS = ("SCHEDD", "SHADOW")


class Lives(dict[JobKey, JobLife]):
    """Each job's life. A job that has logged nothing yet has an empty one."""

    def __missing__(self, key: JobKey) -> JobLife:
        return self.setdefault(key, JobLife(key))


class History:
    """Follows a timeline, and knows what it breaks."""

    def __init__(self, timeline: Timeline) -> None:
        self.jobs = Lives()
        self.unended: dict[JobKey, JobLife] = {}
        """The jobs that were submitted and have logged no end, the oldest first."""
        self.crashes = CrashChecker()
        self._storms = StormChecker()
        self._timeline = timeline
        self._position = 0
        self._found: dict[tuple[str, JobKey], Violation] = {}
        self._last_gap: dict[str, int] = {}

    def catch_up(self) -> None:
        """Take in what is new on the timeline."""
        for entry in self._timeline.since(self._position):
            match entry:
                case LogLine():
                    self.crashes.see_line(entry)
                case JobEvent():
                    self._see_event(entry)
                case FaultStep():
                    self._storms.see_step(entry)
                case DaemonGone():
                    self.crashes.see_gone(entry)
                case Excuse():
                    self.crashes.see_excuse(entry)
                    if entry.daemon in ("", *_EVENT_WRITERS):
                        self._last_gap[entry.node] = self._position
            self._position += 1

    def violations(self, state: FinalState | None = None, allowed: Collection[str] = ()) -> list[Violation]:
        """Give all that the timeline and the final state break. A crash comes first, as a likely cause."""
        self.catch_up()
        state = state or FinalState()
        found = [
            *self.crashes.violations(),
            *jobs.lost(self.jobs, state),
            *jobs.double_runs(state),
            *self._found.values(),
            *self._unlogged_runs(state),
            *self._storms.violations(),
            *jobs.endless_retries(self.jobs, state),
            *state.unrecovered,
        ]
        return [violation for violation in found if violation.invariant not in allowed]

    def may_lack_events(self, since: JobEvent) -> bool:
        """Tell whether, after that event, a fault may have ended a daemon that logs the job's events."""
        is_acting = any(self.crashes.is_excused(since.node, daemon) for daemon in _EVENT_WRITERS)
        return is_acting or self._last_gap.get(since.node, -1) > since.position

    def _see_event(self, event: JobEvent) -> None:
        if event.job_id.endswith(".-1"):  # It is about a whole cluster.
            return
        job = self.jobs[JobKey(event.node, event.job_id)]
        if job.events and _is_repeat(job.events[-1], event):
            return
        if event.type is Event.SUBMIT and job.key in self.unended:
            self._note("job-lost", job, "never ended, and a later job has got its id")
        elif wrong := jobs.why_illegal(job, event.type):
            self._note("event-order", job, f"logged {event.type.name} {wrong}")
        elif event.type is Event.EXECUTE:
            before = job.latest(Event.EXECUTE, *jobs.EXPLANATIONS)
            if before and before.type is Event.EXECUTE and not self.may_lack_events(before):
                self._note(
                    "unexplained-rerun", job, "began again, and no event says that its last run had ended"
                )
        job.add(event)
        self._storms.see_event(job.key, event)
        if event.type is Event.SUBMIT:
            self.unended[job.key] = job
        elif event.ends_job:
            self.unended.pop(job.key, None)

    def _note(self, invariant: str, job: JobLife, what: str) -> None:
        self._found.setdefault((invariant, job.key), Violation(invariant, f"{job.key} {what}.", job.key))

    def _unlogged_runs(self, state: FinalState) -> Iterator[Violation]:
        for key, runs in state.runs.items():
            events = self.jobs[key].events
            explained = 1 + sum(event.type in jobs.EXPLANATIONS for event in events)
            if len(runs) > explained and not self.may_lack_events(events[0]):
                text = f"{key} recorded {len(runs)} runs, and its events explain {explained}."
                yield Violation("unexplained-rerun", text, key)


def _is_repeat(first: JobEvent, second: JobEvent) -> bool:
    """A daemon that restarts may log an event again. But two submissions or attempts can read the same."""

    def content(event: JobEvent) -> dict[str, object]:
        return {name: value for name, value in event.ad.items() if name != "EventTime"}

    can_read_the_same = (Event.SUBMIT, Event.EXECUTE, Event.JOB_EVICTED, Event.SHADOW_EXCEPTION)
    is_same_moment = first.time == second.time or first.type not in can_read_the_same
    return first.type is second.type and is_same_moment and content(first) == content(second)
