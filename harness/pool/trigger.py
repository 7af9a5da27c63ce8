"""A fault that waits for a moment in a job's life."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

from containers.errors import HarnessError, InvalidInput
from harness.jobs.job import Job
from harness.jobs.matching import checked_types
from harness.jobs.moments import Phase, reaches, was_over
from harness.pool.injection import Injection
from harness.timeline.monitor import Monitor
from harness.timeline.timeline import JobEvent
from harness.timeline.vocabulary import Event

POLL_SECONDS = 0.1


class Trigger:
    """Watches on a thread of its own, so that the test can go on and bring the moment about."""

    def __init__(self, injection: Injection, job: Job, moment: Event | Phase, monitor: Monitor) -> None:
        if not isinstance(job, Job):
            raise InvalidInput(f"inject_at takes one job, and got {job!r}.")
        if not isinstance(moment, Phase):
            checked_types([moment])
        self.injection = injection
        self.late: float | None = None
        """Pool seconds from the event until the fault was in place."""
        self._job, self._moment, self._monitor = job, moment, monitor
        self._start = monitor.news_start(job._cursor, None)
        self._cause: JobEvent | None = None
        self._struck = 0
        self._given_up = threading.Event()
        self._firing: Future[None] = Future()
        threading.Thread(target=self._watch, name=repr(self), daemon=True).start()

    def __repr__(self) -> str:
        return f"{self.injection.fault} at {self._moment.name} of job {self._job.id}"

    @property
    def is_waiting(self) -> bool:
        return not self._firing.done()

    def expect_fired(self, within: float | None = None) -> Injection:
        """Wait for the job to reach the moment, and for the fault to prove its effect."""
        self._job._expect(f"reach {self._moment.name}", self._monitor.limit(within), self._find_cause)
        self._firing.result()
        self._check_in_time()
        return self.injection

    def confirm(self) -> None:
        """At the test's end: a fault that never fired, or missed its phase, leaves no verdict."""
        self.give_up()
        self._firing.result()
        if not self._cause:
            raise HarnessError(f"{self} never fired, so the test proves nothing.")
        self._check_in_time()

    def give_up(self) -> None:
        self._given_up.set()
        wait([self._firing])

    def _find_cause(self) -> JobEvent | None:
        news = (event for event in self._job._events() if event.position >= self._start)
        return next((event for event in news if reaches(event, self._moment)), None)

    def _watch(self) -> None:
        try:
            while not (self._cause or self._given_up.is_set()):
                known = len(self._job._events())
                if cause := self._find_cause():
                    self._cause = cause
                    self.injection.fire(self._noting_lateness(cause))
                else:
                    self._job._wait_for_event(known, POLL_SECONDS)
            self._firing.set_result(None)
        except Exception as error:
            self._firing.set_exception(error)

    def _noting_lateness(self, cause: JobEvent) -> Callable[[], None]:
        def note() -> None:
            timeline = self._monitor.timeline
            self.late = (timeline.now() - cause.time).total_seconds()
            self._monitor.drain_events()
            self._struck = len(timeline)
            self.injection.record(f"fired {self.late:.3f} s after {self._moment.name} of job {self._job.id}")

        return note

    def _check_in_time(self) -> None:
        assert self._cause
        later = [event for event in self._job.events if event.position > self._cause.position]
        if isinstance(self._moment, Phase) and was_over(later, self._struck):
            raise HarnessError(
                f"{self} fired {self.late:.3f} s late, when that phase was over. "
                "Make the phase longer, as with larger files or a Throttle."
            )
