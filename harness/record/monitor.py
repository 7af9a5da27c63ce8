"""Keeps a pool's timeline up to date, and knows when that can no longer be trusted."""

import math
import threading
from collections.abc import Sequence

from containers.concurrency import in_parallel
from containers.condor.daemon_logs import LogReader
from containers.condor.event_stream import EventStream
from containers.condor.node import CondorNode
from containers.errors import HarnessError, InvalidInput
from containers.node import Node
from harness.record.timeline import Mark, Timeline


class Monitor:
    def __init__(self, default_within: float) -> None:
        self.timeline = Timeline()
        self.nodes: dict[str, Node] = {}
        self.active_faults: list[tuple[str, Mark]] = []
        self._default_within = default_within
        self._readers: dict[str, tuple[LogReader, threading.Lock]] = {}
        self._events: EventStream | None = None

    def watch(self, nodes: Sequence[Node]) -> None:
        self.nodes = {node.name: node for node in nodes}
        self._readers = {n.name: (LogReader(n), threading.Lock()) for n in nodes if isinstance(n, CondorNode)}

    def follow_events(self, access_point: Node) -> None:
        self._events = EventStream(access_point, self.timeline.add_event)

    def check_health(self) -> None:
        for node in self.nodes.values():
            node.check_alive()
        self._stream().check()

    def sync_events(self) -> None:
        self._stream().sync()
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

    def seconds(self, within: float | None) -> float:
        if within is None:
            return self._default_within
        if not isinstance(within, int | float) or not 0 <= within < math.inf:
            raise InvalidInput(f"A time limit is a number of seconds, 0 or more, and got {within!r}.")
        return within

    def _stream(self) -> EventStream:
        if not self._events:
            raise HarnessError("The pool is not running: use it inside its `with` block.")
        return self._events
