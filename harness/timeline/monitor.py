"""Keeps a pool's timeline up to date, and knows when that can no longer be trusted."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from containers.clock import Clock
from containers.concurrency import in_parallel, ticks
from containers.condor.daemon_logs import LogReader
from containers.condor.event_stream import EventStream
from containers.condor.node import CondorNode, daemon_name
from containers.errors import HarnessError, InvalidInput
from containers.node import Node
from containers.pacing import Pacing
from fault_injectors.contract import Endangered, StepKind
from harness.timeline.limits import TimeLimit
from harness.timeline.timeline import DaemonGone, Excuse, Mark, Timeline

# Real seconds that an expectation gets at least, if the test names no limit.
DEFAULT_FLOOR = 30
# Real seconds after which a wait reads the logs, lest they rotate away. A large pool takes one for each node.
LOG_INTERVAL = 10


class Monitor:
    """Feeds a pool's timeline from its nodes."""

    def __init__(self, clock: Clock, default_within: float) -> None:
        self.clock = clock
        self.timeline = Timeline(clock)
        self.nodes: dict[str, Node] = {}
        self.active_faults: list[tuple[str, Mark]] = []
        self.running: defaultdict[str, dict[int, str]] = defaultdict(dict)
        """Each node's daemons by pid, as of the last time that its logs were read."""
        self.lost_logs: list[str] = []
        """The logs that have rotated away unread."""
        self.waits_began: list[float] = []
        """When each expectation started, by time.monotonic()."""
        self._default_within = max(default_within, min(DEFAULT_FLOOR, default_within) * clock.rate)
        self._last_mark = time.monotonic()
        self._pacing: Pacing | None = None
        self._readers: dict[str, tuple[LogReader, threading.Lock]] = {}
        self._events: list[EventStream] = []

    def watch(self, nodes: Sequence[Node], pacing: Pacing | None) -> None:
        """Take on the pool's nodes, and its fast clock if it has one."""
        self._pacing = pacing
        self.nodes = {node.name: node for node in nodes}
        self._readers = {n.name: (LogReader(n), threading.Lock()) for n in nodes if isinstance(n, CondorNode)}

    def follow_events(self, access_point: Node) -> None:
        """Have that access point push its job events from now on."""
        self._events.append(EventStream(access_point, partial(self.timeline.add_event, access_point.name)))

    def check_health(self) -> None:
        """Raise if a node, an event follower or the fast clock can no longer be relied on."""
        for node in self.nodes.values():
            node.check_alive()
        for stream in self._streams():
            stream.check()
        if self._pacing:
            self._pacing.check()

    def drain_events(self) -> None:
        """Wait until every event that was logged before now is on the timeline."""
        for stream in self._streams():
            stream.sync()

    def sync_events(self) -> None:
        """Drain the events, and check that nothing was missed."""
        self.drain_events()
        self.check_health()

    def include_log(self, node: str, path: str) -> None:
        """Also read this log of the node."""
        self._readers[node][0].include(path)

    def sync_logs(self, node: str, wait_for: str = "", wait: float = 0) -> None:
        """Record the node's new log lines, and which of its daemons have gone."""
        reader, lock = self._readers[node]
        with lock:
            news = reader.read(wait_for, wait)
            self.timeline.add_lines(node, news.lines, reader.writer_of)
            for pid, daemon in self.running[node].items():
                if pid not in news.daemons:
                    self.timeline.add_remark(DaemonGone(node, daemon, pid))
            self.running[node] = news.daemons
            self.lost_logs += [f"{path} on {node}" for path in news.lost]

    def mark(self) -> Mark:
        """Bring the timeline up to date, and give this moment."""
        self._last_mark = time.monotonic()
        in_parallel(self.sync_logs, self._readers)
        self.sync_events()
        return Mark(len(self.timeline), self.timeline.now())

    def keep_up(self) -> None:
        """Check the pool's health during a wait, and read the logs now and then."""
        if time.monotonic() - self._last_mark > max(LOG_INTERVAL, len(self._readers)):
            self.mark()
        self.check_health()

    def check_event_logs(self) -> None:
        """Raise if config has come to hide job events, as by a hand edit and condor_reconfig."""
        for stream in self._streams():
            stream.check_config()

    def news_start(self, cursor: int, since: Mark | None) -> int:
        """Give the first position that an expectation may match."""
        if since is None:
            return max([cursor, *(started.position for _, started in self.active_faults)])
        if not isinstance(since, Mark):
            raise InvalidInput(f"since= takes a mark, from pool.mark() or an injection, and got {since!r}.")
        return max(cursor, since.position)

    def limit(self, seconds: float | None, floor: float = 0) -> TimeLimit:
        """Start a time limit, of the pool's default length if `seconds` is None."""
        self.waits_began.append(time.monotonic())
        return TimeLimit(self.clock, self._default_within if seconds is None else seconds, floor)

    def poll(self, limit: TimeLimit, every: float = 0.2) -> Iterator[None]:
        """Yield repeatedly until the limit is over, each time with the job events up to date."""
        for _ in ticks(limit.left, every):
            self.drain_events()
            self.keep_up()
            yield

    def _streams(self) -> list[EventStream]:
        if not self._events:
            raise HarnessError("The pool is not running: use it inside its `with` block.")
        return self._events


@dataclass(frozen=True)
class FaultRecorder:
    """Puts one fault's steps and excuses on the timeline."""

    monitor: Monitor
    node: str
    fault: str

    def step(self, kind: StepKind, detail: str = "") -> None:
        """Record a step of the fault's life."""
        self.monitor.timeline.add_fault_step(self.node, self.fault, kind, detail)

    @contextmanager
    def excusing(self, daemons: Endangered) -> Iterator[None]:
        """The nodes are read at both ends of the block, so that no death outside it falls into it."""
        pairs = [(entry, "") if isinstance(entry, Node) else entry for entry in daemons]
        named = {(node.name, daemon_name(daemon)) for node, daemon in pairs if isinstance(node, CondorNode)}

        def record(begins: bool) -> None:
            in_parallel(self.monitor.sync_logs, {node for node, _ in named})
            for node, daemon in named:
                self.monitor.timeline.add_remark(Excuse(node, daemon, begins))

        record(begins=True)
        try:
            yield
        finally:
            record(begins=False)
