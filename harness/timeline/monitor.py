"""Keeps a pool's timeline up to date, and knows when that can no longer be trusted."""

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from containers.clock import Clock
from containers.concurrency import in_parallel
from containers.condor.daemon_logs import LogReader
from containers.condor.event_stream import EventStream
from containers.condor.node import CondorNode
from containers.errors import HarnessError, InvalidInput
from containers.node import Node
from containers.pacing import Pacing
from harness.timeline.timeline import Mark, Timeline

# Real seconds. On a fast clock, a shorter `within` would be flaky and a shorter `during` would prove nothing.
WITHIN_FLOOR, DURING_FLOOR, DEFAULT_FLOOR = 2, 1, 30
# Real seconds after a deadline from which an answer no longer tells the state at that deadline.
LATE_ANSWER = 5


@dataclass(frozen=True)
class TimeLimit:
    pool_seconds: float
    deadline: float

    def __str__(self) -> str:
        return f"{self.pool_seconds:g} s"

    @property
    def left(self) -> float:
        """In real seconds."""
        return max(0.0, self.deadline - time.monotonic())

    def check_answered_in_time(self) -> None:
        if (late := time.monotonic() - self.deadline) > LATE_ANSWER:
            raise HarnessError(f"A query answered {late:.0f} s after the deadline, too late for a verdict.")


class Monitor:
    def __init__(self, clock: Clock, default_within: float) -> None:
        self.clock = clock
        self.timeline = Timeline(clock)
        self._pacing: Pacing | None = None
        self.nodes: dict[str, Node] = {}
        self.active_faults: list[tuple[str, Mark]] = []
        self.waits_began: list[float] = []
        """When each expectation started, by time.monotonic()."""
        self._default_within = default_within
        self._readers: dict[str, tuple[LogReader, threading.Lock]] = {}
        self._events: list[EventStream] = []

    def watch(self, nodes: Sequence[Node], pacing: Pacing | None) -> None:
        self._pacing = pacing
        self.nodes = {node.name: node for node in nodes}
        self._readers = {n.name: (LogReader(n), threading.Lock()) for n in nodes if isinstance(n, CondorNode)}

    def follow_events(self, access_point: Node) -> None:
        self._events.append(EventStream(access_point, partial(self.timeline.add_event, access_point.name)))

    def check_health(self) -> None:
        for node in self.nodes.values():
            node.check_alive()
        for stream in self._streams():
            stream.check()
        if self._pacing:
            self._pacing.check()

    def drain_events(self) -> None:
        for stream in self._streams():
            stream.sync()

    def sync_events(self) -> None:
        self.drain_events()
        self.check_health()

    def include_log(self, node: str, path: str) -> None:
        self._readers[node][0].include(path)

    def sync_logs(self, node: str, wait_for: str = "", wait: float = 0) -> None:
        reader, lock = self._readers[node]
        with lock:
            self.timeline.add_lines(node, reader.new_lines(wait_for, wait))

    def mark(self) -> Mark:
        in_parallel(self.sync_logs, self._readers)
        self.sync_events()
        return Mark(len(self.timeline), self.timeline.now())

    def news_start(self, cursor: int, since: Mark | None) -> int:
        """The first position that an expectation may match."""
        if since is None:
            return max([cursor, *(started.position for _, started in self.active_faults)])
        if not isinstance(since, Mark):
            raise InvalidInput(f"since= takes a mark, from pool.mark() or an injection, and got {since!r}.")
        return max(cursor, since.position)

    def limit(self, seconds: float | None, floor: float = WITHIN_FLOOR) -> TimeLimit:
        """For a `within` or `during` in pool seconds, starting now."""
        if seconds is None:
            seconds, floor = self._default_within, DEFAULT_FLOOR
        if not isinstance(seconds, int | float) or not 0 <= seconds < math.inf:
            raise InvalidInput(f"A time limit is a number of seconds, 0 or more, and got {seconds!r}.")
        self.waits_began.append(time.monotonic())
        real = self.clock.real_seconds(seconds, floor)
        return TimeLimit(real * self.clock.rate, time.monotonic() + real)

    def _streams(self) -> list[EventStream]:
        if not self._events:
            raise HarnessError("The pool is not running: use it inside its `with` block.")
        return self._events
