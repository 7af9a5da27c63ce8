"""Time limits. They are given in pool seconds, and waited out in real ones."""

import math
import time
from datetime import datetime, timedelta

from containers.clock import Clock
from containers.errors import HarnessError, InvalidInput
from containers.node import Node
from containers.pacing import MAX_STALL_POOL_SECONDS

# Real seconds that a wait lasts at least on a fast clock, so that news has the time to arrive.
WITHIN_FLOOR, DURING_FLOOR = 2, 1
# Real seconds after a deadline from which an answer no longer tells the state at that deadline.
LATE_ANSWER = 5
# Real seconds by which the harness's reading of a fast clock may trail the nodes'.
CLOCK_ERROR = 0.01


class TimeLimit:
    """A `within` or `during` that starts now. With no `floor`, it is for a state that has no time stamp."""

    def __init__(self, clock: Clock, seconds: float, floor: float = 0) -> None:
        if not isinstance(seconds, int | float) or not 0 <= seconds < math.inf:
            raise InvalidInput(f"A time limit is a number of seconds, 0 or more, and got {seconds!r}.")
        self._clock, self._seconds, self._began = clock, seconds, clock.now()
        self._deadline = time.monotonic() + clock.real_seconds(seconds, floor)
        self._tolerance: float = LATE_ANSWER
        if seconds and not floor:
            self._tolerance = min(LATE_ANSWER, MAX_STALL_POOL_SECONDS / clock.rate)

    def __str__(self) -> str:
        return f"{self._seconds:g} s"

    @property
    def left(self) -> float:
        """The real seconds that the wait still lasts."""
        return max(0.0, self._deadline - time.monotonic())

    def covers(self, stamp: datetime, node: Node) -> bool:
        """Tell whether what the node has stamped with that time came before the limit was over."""
        if not self._clock.is_fast:  # Then the wait itself ends with the limit.
            return True
        passed = (stamp - self._began) / timedelta(seconds=1) - node.clock_offset
        return passed <= self._seconds + CLOCK_ERROR * self._clock.rate

    def check_answered_in_time(self) -> None:
        """Raise if what was seen just now may have come about after the limit."""
        if (late := time.monotonic() - self._deadline) > self._tolerance:
            late *= self._clock.rate
            raise HarnessError(f"A query answered {late:.0f} s after the deadline, too late for a verdict.")
