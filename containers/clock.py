"""Pool time, which may run faster than real time."""

import time
from datetime import UTC, datetime


class Clock:
    """It starts at real speed, so that no daemon times out while the machine is busy starting them all."""

    def __init__(self, rate: float = 1) -> None:
        self.rate = rate
        self._turn: tuple[float, float] | None = None

    @property
    def is_fast(self) -> bool:
        """Whether pool time runs faster than real time."""
        return self.rate != 1

    def speed_up(self, engine_ahead: float) -> float:
        """Returns the moment of the change, on the engine's clock."""
        self._turn = (time.time() + engine_ahead, time.monotonic())
        return self._turn[0]

    def now(self) -> datetime:
        """Give the pool's time."""
        if not self._turn:
            return datetime.now(UTC)
        pool_time, real_time = self._turn
        return datetime.fromtimestamp(pool_time + (time.monotonic() - real_time) * self.rate, UTC)

    def real_seconds(self, pool_seconds: float, floor: float = 0) -> float:
        """At least `floor`, unless that is longer than it would take at real speed."""
        return max(pool_seconds / self.rate, min(floor, pool_seconds))
