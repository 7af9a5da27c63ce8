"""One job, and what must happen to it."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from containers.condor.node import CondorNode
from containers.errors import HarnessError, InvalidInput
from containers.node import Node
from harness.errors import ExpectationFailed
from harness.jobs.diagnosis import diagnose
from harness.jobs.matching import checked_types, match_in_order
from harness.jobs.queue import JobQueue, QueryFailed, State, wait_for_state
from harness.timeline import explain
from harness.timeline.limits import DURING_FLOOR, WITHIN_FLOOR, TimeLimit
from harness.timeline.monitor import Monitor
from harness.timeline.timeline import JobEvent, Mark
from harness.timeline.vocabulary import Ad, Event, JobStatus

# Not every change to an ad comes with an event, so state is also read at this interval.
POLL_SECONDS = 0.25
# The queue follows a job's last event by a moment.
SETTLE_SECONDS = 0.02
# Real seconds. The schedd may log a submission only after it has answered it.
SUBMIT_EVENT_SECONDS = 10


class JobKey(NamedTuple):
    """What tells jobs apart in a pool, where each access point numbers its own."""

    access_point: str
    id: str

    def __str__(self) -> str:
        return f"Job {self.id} on {self.access_point}"


class Job:
    """A job that was submitted. Its cursor is how far its events have been matched."""

    def __init__(self, job_id: str, queue: JobQueue, monitor: Monitor) -> None:
        self.id = job_id
        self.key = JobKey(queue.access_point.name, job_id)
        self._queue = queue
        self._monitor = monitor
        self._cursor = 0

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id})"

    @property
    def ad(self) -> Ad:
        """Its ad, from the queue or the history."""
        return self._queue.ad(self.id)

    @property
    def status(self) -> JobStatus:
        """Its status now."""
        return JobStatus(self.ad["JobStatus"])

    @property
    def events(self) -> list[JobEvent]:
        """All that it has logged so far."""
        self._monitor.sync_events()
        return self._events()

    @property
    def node(self) -> Node | None:
        """Where the job last began to execute, if it has."""
        machines = [event.machine for event in self.events if event.type is Event.EXECUTE]
        nodes = (node for node in self._monitor.nodes.values() if isinstance(node, CondorNode))
        return next((node for node in nodes if [node.machine.lower()] == machines[-1:]), None)

    @property
    def stdout(self) -> str:
        """Its output, once that is back on the access point."""
        return self._read_back("Out")

    @property
    def stderr(self) -> str:
        """Its error output, once that is back on the access point."""
        return self._read_back("Err")

    def expect_events(
        self, *in_order: Event, within: float | None = None, since: Mark | None = None
    ) -> list[JobEvent]:
        """Match these events in order, with any others between, and move the cursor past the last."""
        types, limit = checked_types(in_order), self._monitor.limit(within, WITHIN_FLOOR)
        start = self._monitor.news_start(self._cursor, since)
        for events in self._events_during(limit):
            matched = match_in_order(events, types, start)
            if len(matched) == len(types):
                limit.check_answered_in_time()
                self._cursor = matched[-1].position + 1
                return matched
        names = ", ".join(event.name for event in types)
        missing = f"Matched {len(matched)} of {len(types)}; the next would be {types[len(matched)].name}."
        raise self._missed(f"log {names} within {limit}", missing, start, matched)

    def expect_no_event(self, event: Event, during: float, *, since: Mark | None = None) -> None:
        """Expect no such event from `since`, or else from the cursor, until `during` seconds from now."""
        types, limit = checked_types([event]), self._monitor.limit(during, DURING_FLOOR)
        start = self._cursor if since is None else self._monitor.news_start(0, since)
        for events in self._events_during(limit):
            if seen := match_in_order(events, types, start):
                expectation = f"log no {types[0].name} for {limit}"
                raise self._missed(expectation, "It logged one.", start, seen, label="unwanted")
        if not self._events():
            self._wait_for_event(0, SUBMIT_EVENT_SECONDS)
            if not self._events():
                raise HarnessError(f"Job {self.id} has logged nothing at all, so an absence proves nothing.")
            self.expect_no_event(event, 0, since=since)

    def expect_status(self, status: JobStatus, *, within: float | None = None) -> None:
        """Wait for the job to have that status."""
        if isinstance(status, Event) or status not in list(JobStatus):
            raise InvalidInput(f"{status!r} is not a JobStatus. Write, for example, JobStatus.IDLE.")
        limit = self._monitor.limit(within, WITHIN_FLOOR)
        self._expect_status(f"be {JobStatus(status).name}", limit, status)

    def expect_held(
        self, code: int | None = None, subcode: int | None = None, *, within: float | None = None
    ) -> None:
        """Wait for the job to be held, with those codes if they are given."""
        codes = {"code": code, "subcode": subcode}
        shown = "".join(f", {name} {number}" for name, number in codes.items() if number is not None)
        limit = self._monitor.limit(within, WITHIN_FLOOR)
        self._expect_status(
            f"be HELD{shown}", limit, JobStatus.HELD, HoldReasonCode=code, HoldReasonSubCode=subcode
        )

    def expect_completed(self, exit_code: int = 0, *, within: float | None = None) -> None:
        """Wait for the job to have exited by itself with that code."""
        self._expect_completed(exit_code, self._monitor.limit(within, WITHIN_FLOOR))

    def expect_ad(self, expression: str, *, within: float | None = None) -> None:
        """Wait for a ClassAd expression to be `true` in the job's ad. UNDEFINED never is."""
        self._expect_state(
            f"satisfy {expression}",
            self._monitor.limit(within),
            read=lambda: self._queue.evaluate(self.id, expression),
            accept=lambda value: value == "true",
            describe=lambda value: f"The expression is {value}.",
        )

    def _expect_completed(self, exit_code: int, limit: TimeLimit) -> None:
        expectation = f"complete with exit code {exit_code}"
        self._expect_status(expectation, limit, JobStatus.COMPLETED, ExitBySignal=False, ExitCode=exit_code)

    def _expect_status(self, expectation: str, limit: TimeLimit, status: JobStatus, **wanted: Any) -> None:
        def fits(ad: Ad) -> bool:
            return ad["JobStatus"] == status and all(wanted[name] in (None, ad.get(name)) for name in wanted)

        def is_in_time(ad: Ad) -> bool:
            entered = datetime.fromtimestamp(ad["EnteredCurrentStatus"], UTC)
            return limit.covers(entered, self._queue.access_point)

        # Until the job's last event, asking whether it has completed only burdens the schedd.
        may_fit = status != JobStatus.COMPLETED
        self._expect_state(
            expectation,
            limit,
            read=lambda: self.ad,
            accept=lambda ad: fits(ad) and is_in_time(ad),
            describe=lambda ad: "It did so too late." if fits(ad) else "",
            polls=(True for is_last in self._poll(limit) if may_fit or is_last or self._has_ended()),
        )

    def _expect_state(
        self,
        expectation: str,
        limit: TimeLimit,
        read: Callable[[], State],
        accept: Callable[[State], object],
        describe: Callable[[State], str] = lambda _: "",
        polls: Iterable[object] | None = None,
    ) -> State:
        state, accepted = wait_for_state(polls or self._poll(limit), limit, read, accept)
        if not accepted:
            raise self._missed(f"{expectation} within {limit}", describe(state))
        return state

    def _events_during(self, limit: TimeLimit) -> Iterator[list[JobEvent]]:
        """Yield the job's events whenever there may be news, less those that came after the limit."""
        known = len(self.events)
        for _ in self._poll(limit):
            events = self._events()
            yield events[:known] + [
                e for e in events[known:] if limit.covers(e.time, self._queue.access_point)
            ]

    def _poll(self, limit: TimeLimit) -> Iterator[bool]:
        """Yield False whenever there may be news, then True once the timeline holds all that can count."""
        while limit.left:
            self._monitor.keep_up()
            known, ended = len(self._events()), self._has_ended()
            yield False
            if ended and self._has_left_queue():
                break
            self._wait_for_event(known, min(SETTLE_SECONDS if ended else POLL_SECONDS, limit.left))
        self._monitor.sync_events()
        yield True

    def _wait_for_event(self, known: int, seconds: float) -> None:
        self._monitor.timeline.wait_for_event(*self.key, known, seconds)

    def _has_ended(self) -> bool:
        return any(event.ends_job for event in self._events())

    def _has_left_queue(self) -> bool:
        with suppress(QueryFailed):
            self._queue.ad(self.id)
        return self._queue.known_finished(self.id)

    def _events(self) -> list[JobEvent]:
        return self._monitor.timeline.events_of(*self.key)

    def _read_back(self, attribute: str) -> str:
        ad = self.ad
        if ad[attribute] == "/dev/null":
            raise InvalidInput(f"Job {self.id} keeps no such output: its {attribute} is /dev/null.")
        return self._queue.access_point.read_text(posixpath.join(ad["Iwd"], ad[attribute]))

    def _missed(
        self,
        expectation: str,
        finding: str,
        start: int = 0,
        marked: Sequence[JobEvent] = (),
        label: str = "matched",
    ) -> ExpectationFailed:
        self._monitor.mark()
        left = "The job has left the queue." if self._queue.known_finished(self.id) else ""
        return ExpectationFailed(
            explain.message(
                " ".join(filter(None, [f"Expected job {self.id} to {expectation}.", finding, left])),
                explain.event_table(self._events(), start, marked, label),
                diagnose(self.id, self._queue, self._monitor),
            )
        )


class Jobs(list[Job]):
    """The jobs of one submission. If there is just one, this also stands in for it."""

    def expect_completed(self, exit_code: int = 0, *, within: float | None = None) -> None:
        """Wait for them all within one limit. With none, each gets the default after the one before."""
        shared = None if within is None else self[0]._monitor.limit(within, WITHIN_FLOOR)
        for job in self:
            job._expect_completed(exit_code, shared or job._monitor.limit(None, WITHIN_FLOOR))

    def __getattr__(self, name: str) -> Any:
        if len(self) != 1 or name.startswith("_"):
            raise AttributeError(
                f"A list of {len(self)} jobs has no {name!r}. Pick one job, or loop over them."
            )
        return getattr(self[0], name)
