"""A fault that waits for a moment in a job's life."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

from containers.errors import HarnessError, InvalidInput
from fault_injectors.contract import StepKind
from harness.jobs.job import Job
from harness.jobs.matching import checked_types
from harness.jobs.moments import SETBACKS, Phase, reaches, was_over
from harness.pool.injection import Injection
from harness.timeline.limits import WITHIN_FLOOR
from harness.timeline.monitor import Monitor
from harness.timeline.timeline import JobEvent
from harness.timeline.vocabulary import Event

POLL_SECONDS = 0.1


class Trigger:
    """What `pool.inject_at` gives. It watches on a thread, so that the test can bring the moment about."""

    def __init__(
        self, prepare: Callable[[], Injection], job: Job, moment: Event | Phase, monitor: Monitor
    ) -> None:
        if not isinstance(job, Job):
            raise InvalidInput(f"inject_at takes one job, and got {job!r}.")
        if not isinstance(moment, Phase):
            checked_types([moment])
        self._start = _first_position(job, moment)  # Before the fault's first probe, which takes time.
        self.injection = prepare()
        self.late: float | None = None
        """Pool seconds from the event until the fault was in place."""
        self._job, self._moment, self._monitor = job, moment, monitor
        self._cause: JobEvent | None = None
        self._struck = 0
        self._given_up = threading.Event()
        self._firing: Future[None] = Future()
        threading.Thread(target=self._watch, name=repr(self), daemon=True).start()

    def __repr__(self) -> str:
        return f"{self.injection.fault} at {self._moment.name} of job {self._job.id}"

    @property
    def is_waiting(self) -> bool:
        """Whether the fault has yet to fire."""
        return not self._firing.done()

    def expect_fired(self, within: float | None = None) -> Injection:
        """Wait for the job to reach the moment, and for the fault to prove its effect."""
        limit = self._monitor.limit(within, WITHIN_FLOOR)
        if not any(map(self._find_cause, self._job._events_during(limit))):
            raise self._job._missed(f"reach {self._moment.name} within {limit}", "")
        self._firing.result()
        self._check_in_time()
        return self.injection

    def confirm(self) -> None:
        """Raise at the test's end if the fault never fired or came too late, which leaves no verdict."""
        self.give_up()
        self._firing.result()
        if not self._cause:
            raise HarnessError(f"{self} never fired, so the test proves nothing.")
        self._check_in_time()

    def give_up(self) -> None:
        """Stop watching."""
        self._given_up.set()
        wait([self._firing])

    def _find_cause(self, events: list[JobEvent]) -> JobEvent | None:
        news = (event for event in events if event.position >= self._start)
        return next((event for event in news if reaches(event, self._moment)), None)

    def _watch(self) -> None:
        try:
            while not (self._cause or self._given_up.is_set()):
                events = self._job._events()
                if cause := self._find_cause(events):
                    self._cause = cause
                    self.injection.fire(self._noting_lateness(cause))
                else:
                    self._job._wait_for_event(len(events), POLL_SECONDS)
            self._firing.set_result(None)
        except Exception as error:
            self._firing.set_exception(error)

    def _noting_lateness(self, cause: JobEvent) -> Callable[[], None]:
        def note() -> None:
            timeline = self._monitor.timeline
            self.late = (timeline.now() - cause.time).total_seconds()
            self._monitor.drain_events()
            self._struck = len(timeline)
            detail = f"{self.late:.3f} s after {self._moment.name} of job {self._job.id}"
            self.injection.recorder.step(StepKind.FIRED, detail)

        return note

    def _check_in_time(self) -> None:
        assert self._cause
        later = [event for event in self._job.events if event.position > self._cause.position]
        is_phase = isinstance(self._moment, Phase) or self._moment is Event.EXECUTE
        if is_phase and was_over(later, self.injection.started.position, self._struck):
            raise HarnessError(
                f"{self} fired {self.late:.3f} s late, when that phase was over. "
                "Make the phase longer, as with a longer job, larger files or a Throttle."
            )
        if any(event.ends_job and event.position < self._struck for event in later):
            raise HarnessError(
                f"{self} fired {self.late:.3f} s late, when the job had ended. Make it last longer."
            )


def _first_position(job: Job, moment: Event | Phase) -> int:
    """An event must be a new one. A phase may have begun already, but not in an attempt that has failed."""
    events = job.events
    if isinstance(moment, Phase):
        events = [event for event in events if event.type in SETBACKS]
    return events[-1].position + 1 if events else 0
