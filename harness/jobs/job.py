"""One job, and what must happen to it."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from containers.condor.node import CondorNode
from containers.errors import InvalidInput
from containers.node import Node
from harness.errors import ExpectationFailed
from harness.jobs.diagnosis import diagnose
from harness.jobs.matching import checked_types, match_in_order
from harness.jobs.queue import JobQueue, QueryFailed
from harness.timeline import explain
from harness.timeline.monitor import DURING_FLOOR, Monitor, TimeLimit
from harness.timeline.timeline import JobEvent, Mark
from harness.timeline.vocabulary import Ad, Event, JobStatus

State = TypeVar("State")

# Not every change to an ad comes with an event, so state is also read at this interval.
POLL_SECONDS = 0.25
# The queue follows a job's last event by a moment.
SETTLE_SECONDS = 0.02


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
        machine = starts[-1].ad.get("SlotName", "").rpartition("@")[2].lower() if starts else None
        nodes = (node for node in self._monitor.nodes.values() if isinstance(node, CondorNode))
        return next((node for node in nodes if node.machine.lower() == machine), None)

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
        types, limit = checked_types(in_order), self._monitor.limit(within)
        start = self._monitor.news_start(self._cursor, since)
        for _ in self._looks(limit):
            matched = match_in_order(self._events(), types, start)
            if len(matched) == len(types):
                limit.check_answered_in_time()
                self._cursor = matched[-1].position + 1
                return matched
        names = ", ".join(event.name for event in types)
        missing = f"Matched {len(matched)} of {len(types)}; the next would be {types[len(matched)].name}."
        raise self._missed(f"log {names} within {limit}", missing, start, matched)

    def expect_no_event(self, event: Event, during: float, *, since: Mark | None = None) -> None:
        """Covers everything from the cursor until `during` seconds from now."""
        types, limit = checked_types([event]), self._monitor.limit(during, DURING_FLOOR)
        start = self._monitor.news_start(self._cursor, since) if since else self._cursor
        for _ in self._looks(limit):
            if seen := match_in_order(self._events(), types, start):
                wish = f"log no {types[0].name} for {limit}"
                raise self._missed(wish, "It logged one.", start, seen, label="unwanted")

    def expect_status(self, status: JobStatus, *, within: float | None = None) -> None:
        if isinstance(status, Event) or status not in list(JobStatus):
            raise InvalidInput(f"{status!r} is not a JobStatus. Write, for example, JobStatus.IDLE.")
        self._expect_attributes(f"be {JobStatus(status).name}", self._monitor.limit(within), JobStatus=status)

    def expect_held(
        self, code: int | None = None, subcode: int | None = None, *, within: float | None = None
    ) -> None:
        codes = "".join(
            f", {name} {n}" for name, n in (("code", code), ("subcode", subcode)) if n is not None
        )
        wanted = {"JobStatus": JobStatus.HELD, "HoldReasonCode": code, "HoldReasonSubCode": subcode}
        self._expect_attributes(f"be HELD{codes}", self._monitor.limit(within), **wanted)

    def expect_completed(self, exit_code: int = 0, *, within: float | None = None) -> None:
        self._expect_completed(exit_code, self._monitor.limit(within))

    def expect_ad(self, expression: str, *, within: float | None = None) -> None:
        """Wait for a ClassAd expression to be `true` in the job's ad. UNDEFINED never is."""
        self._expect_state(
            f"satisfy {expression}",
            self._monitor.limit(within),
            read=lambda: self._queue.evaluate(self.id, expression),
            accept=lambda value: value == "true",
            describe=lambda value: f"The expression is {value}.",
        )

    def _expect(self, wish: str, limit: TimeLimit, has_happened: Callable[[], object]) -> None:
        if not any(has_happened() for _ in self._looks(limit)):
            raise self._missed(f"{wish} within {limit}", "")

    def _expect_completed(self, exit_code: int, limit: TimeLimit) -> None:
        wanted = {"JobStatus": JobStatus.COMPLETED, "ExitBySignal": False, "ExitCode": exit_code}
        self._expect_attributes(f"complete with exit code {exit_code}", limit, **wanted)

    def _expect_attributes(self, wish: str, limit: TimeLimit, **wanted: Any) -> None:
        def accept(ad: Ad) -> bool:
            return all(value is None or ad.get(name) == value for name, value in wanted.items())

        # Until the job's last event, asking whether it has completed only burdens the schedd.
        patient = wanted["JobStatus"] == JobStatus.COMPLETED
        self._expect_state(wish, limit, lambda: self.ad, accept, patient=patient)

    def _expect_state(
        self,
        wish: str,
        limit: TimeLimit,
        read: Callable[[], State],
        accept: Callable[[State], bool],
        describe: Callable[[State], str] = lambda _: "",
        patient: bool = False,
    ) -> State:
        for last_look in self._looks(limit):
            if patient and not (last_look or self._has_ended()):
                continue
            try:
                state = read()
            except QueryFailed:
                # The schedd may be restarting. With no answer by the deadline there is no verdict.
                if last_look:
                    raise
                continue
            if accept(state):
                limit.check_answered_in_time()
                return state
        raise self._missed(f"{wish} within {limit}", describe(state))

    def _looks(self, limit: TimeLimit) -> Iterator[bool]:
        """Yield False whenever there may be news, then True once the timeline holds all that can count."""
        while limit.left:
            self._monitor.check_health()
            known, ended = len(self._events()), self._has_ended()
            yield False
            if ended and self._has_left_queue():
                break
            pause = min(SETTLE_SECONDS if ended else POLL_SECONDS, limit.left)
            self._wait_for_event(known, pause)
        self._monitor.sync_events()
        yield True

    def _wait_for_event(self, known: int, seconds: float) -> None:
        self._monitor.timeline.wait_for_event(self._queue.access_point.name, self.id, known, seconds)

    def _has_ended(self) -> bool:
        return any(event.ends_job for event in self._events())

    def _has_left_queue(self) -> bool:
        with suppress(QueryFailed):
            self._queue.ad(self.id)
        return self._queue.known_finished(self.id)

    def _events(self) -> list[JobEvent]:
        return self._monitor.timeline.events_of(self._queue.access_point.name, self.id)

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
        shared = None if within is None else self[0]._monitor.limit(within)
        for job in self:
            job._expect_completed(exit_code, shared or job._monitor.limit(None))

    def __getattr__(self, name: str) -> Any:
        if len(self) != 1 or name.startswith("_"):
            raise AttributeError(
                f"A list of {len(self)} jobs has no {name!r}. Pick one job, or loop over them."
            )
        return getattr(self[0], name)
