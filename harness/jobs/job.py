"""One job, and what must happen to it."""

import posixpath
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from containers.errors import InvalidInput
from containers.node import Node
from harness.errors import ExpectationFailed
from harness.jobs.diagnosis import diagnose
from harness.jobs.matching import checked_types, match_in_order
from harness.jobs.queue import JobQueue, QueryFailed
from harness.record import explain
from harness.record.monitor import Monitor
from harness.record.timeline import JobEvent, Mark
from harness.vocabulary import Ad, Event, JobStatus

State = TypeVar("State")

# Not every change to an ad comes with an event, so state is also read at this interval.
POLL_SECONDS = 0.25
# The queue follows a job's last event by a moment.
SETTLE_SECONDS = 0.02

ENDINGS = (Event.JOB_TERMINATED, Event.JOB_ABORTED)


class Job:
    def __init__(self, job_id: str, queue: JobQueue, monitor: Monitor) -> None:
        self.id = job_id
        self._queue = queue
        self._monitor = monitor
        self._cursor = 0

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id})"

    @property
    def ad(self) -> Ad:
        return self._queue.ad(self.id)

    @property
    def status(self) -> JobStatus:
        return JobStatus(self.ad["JobStatus"])

    @property
    def events(self) -> list[JobEvent]:
        self._monitor.sync_events()
        return self._events()

    @property
    def node(self) -> Node | None:
        """Where the job last began to execute, if it has."""
        starts = [event for event in self.events if event.type is Event.EXECUTE]
        host = starts[-1].ad["ExecuteHost"] if starts else ""
        return next((n for n in self._monitor.nodes.values() if host.startswith(f"<{n.address}:")), None)

    @property
    def stdout(self) -> str:
        return self._read_back("Out")

    @property
    def stderr(self) -> str:
        return self._read_back("Err")

    def expect_events(
        self, *in_order: Event, within: float | None = None, since: Mark | None = None
    ) -> list[JobEvent]:
        """Match these events in order, with any others between, and move the cursor past the last."""
        types, seconds = checked_types(in_order), self._monitor.seconds(within)
        start = self._monitor.news_start(self._cursor, since)
        for _ in self._looks(seconds):
            matched = match_in_order(self._events(), types, start)
            if len(matched) == len(types):
                self._cursor = matched[-1].position + 1
                return matched
        names = ", ".join(event.name for event in types)
        missing = f"Matched {len(matched)} of {len(types)}; the next would be {types[len(matched)].name}."
        raise self._missed(f"log {names} within {seconds:g} s", missing, start, matched)

    def expect_no_event(self, event: Event, during: float, *, since: Mark | None = None) -> None:
        """Covers everything from the cursor until `during` seconds from now."""
        types, seconds = checked_types([event]), self._monitor.seconds(during)
        start = self._monitor.news_start(self._cursor, since) if since else self._cursor
        for _ in self._looks(seconds):
            if seen := match_in_order(self._events(), types, start):
                wish = f"log no {types[0].name} for {seconds:g} s"
                raise self._missed(wish, "It logged one.", start, seen, label="unwanted")

    def expect_status(self, status: JobStatus, *, within: float | None = None) -> None:
        if isinstance(status, Event) or status not in list(JobStatus):
            raise InvalidInput(f"{status!r} is not a JobStatus. Write, for example, JobStatus.IDLE.")
        self._expect_attributes(f"be {JobStatus(status).name}", within, JobStatus=status)

    def expect_held(
        self, code: int | None = None, subcode: int | None = None, *, within: float | None = None
    ) -> None:
        codes = "".join(
            f", {name} {n}" for name, n in (("code", code), ("subcode", subcode)) if n is not None
        )
        self._expect_attributes(
            f"be HELD{codes}",
            within,
            JobStatus=JobStatus.HELD,
            HoldReasonCode=code,
            HoldReasonSubCode=subcode,
        )

    def expect_completed(self, exit_code: int = 0, *, within: float | None = None) -> None:
        self._expect_attributes(
            f"complete with exit code {exit_code}",
            within,
            JobStatus=JobStatus.COMPLETED,
            ExitBySignal=False,
            ExitCode=exit_code,
        )

    def expect_ad(self, expression: str, *, within: float | None = None) -> None:
        """Wait for a ClassAd expression to be `true` in the job's ad. UNDEFINED never is."""
        self._expect_state(
            f"satisfy {expression}",
            within,
            read=lambda: self._queue.evaluate(self.id, expression),
            accept=lambda value: value == "true",
            describe=lambda value: f"The expression is {value}.",
        )

    def _expect_attributes(self, wish: str, within: float | None, **wanted: Any) -> None:
        def accept(ad: Ad) -> bool:
            return all(value is None or ad.get(name) == value for name, value in wanted.items())

        self._expect_state(wish, within, lambda: self.ad, accept)

    def _expect_state(
        self,
        wish: str,
        within: float | None,
        read: Callable[[], State],
        accept: Callable[[State], bool],
        describe: Callable[[State], str] = lambda _: "",
    ) -> State:
        seconds = self._monitor.seconds(within)
        for last_look in self._looks(seconds):
            try:
                state = read()
            except QueryFailed:
                # The schedd may be restarting. With no answer by the deadline there is no verdict.
                if last_look:
                    raise
                continue
            if accept(state):
                return state
        raise self._missed(f"{wish} within {seconds:g} s", describe(state))

    def _looks(self, seconds: float) -> Iterator[bool]:
        """Yield False whenever there may be news, then True once the timeline holds all that can count."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._monitor.check_health()
            events = self._events()
            yield False
            ended = any(event.type in ENDINGS for event in events)
            if ended and self._has_left_queue():
                break
            pause = min(SETTLE_SECONDS if ended else POLL_SECONDS, deadline - time.monotonic())
            self._monitor.timeline.wait_for_event(self.id, len(events), pause)
        self._monitor.sync_events()
        yield True

    def _has_left_queue(self) -> bool:
        with suppress(QueryFailed):
            self._queue.ad(self.id)
        return self._queue.known_finished(self.id)

    def _events(self) -> list[JobEvent]:
        return self._monitor.timeline.events_of(self.id)

    def _read_back(self, attribute: str) -> str:
        ad = self.ad
        if ad[attribute] == "/dev/null":
            raise InvalidInput(f"Job {self.id} keeps no such output: its {attribute} is /dev/null.")
        return self._queue.access_point.read_text(posixpath.join(ad["Iwd"], ad[attribute]))

    def _missed(
        self, wish: str, finding: str, start: int = 0, marked: Sequence[JobEvent] = (), label: str = "matched"
    ) -> ExpectationFailed:
        self._monitor.mark()
        left = "The job has left the queue." if self._queue.known_finished(self.id) else ""
        return ExpectationFailed(
            explain.message(
                f"Expected job {self.id} to {wish}. {finding} {left}".replace("  ", " ").strip(),
                explain.event_table(self._events(), start, marked, label),
                diagnose(self.id, self._queue, self._monitor),
            )
        )


class Jobs(list[Job]):
    """The jobs of one submission. If there is just one, this also stands in for it."""

    def expect_completed(self, exit_code: int = 0, *, within: float | None = None) -> None:
        """`within` covers them all. Without it, each job gets the default time after the one before."""
        started = time.monotonic()
        for job in self:
            left = within and max(0, round(within - (time.monotonic() - started), 1))
            job.expect_completed(exit_code, within=left)

    def __getattr__(self, name: str) -> Any:
        if len(self) != 1 or name.startswith("_"):
            raise AttributeError(
                f"A list of {len(self)} jobs has no {name!r}. Pick one job, or loop over them."
            )
        return getattr(self[0], name)
