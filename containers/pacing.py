"""Putting a pool's nodes on its fast clock with libfaketime, and keeping that honest."""

import math
import shlex
import time

import paramiko

from containers.clock import Clock
from containers.concurrency import in_parallel
from containers.errors import HarnessError
from containers.features import SOCKET_BORROWING, SOCKET_RESET
from containers.node import Node
from containers.shipped import shipped_config

# HTCondor's usual network timeout. A longer stall could change what the pool does.
MAX_STALL_POOL_SECONDS = 20


class Pacing:
    """Keeps one pool's nodes on its clock."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._origins: dict[Node, float] = {}
        self._engine_ahead = -math.inf
        self._keepers: list[tuple[Node, paramiko.Channel]] = []
        self._lag_watch: paramiko.Channel | None = None
        self._complaint = ""

    def prepare(self, node: Node, job_environment: str = "") -> str:
        """Before any daemon starts. Returns HTCondor's config, which adds to a STARTER_JOB_ENVIRONMENT."""
        *variables, origin, now = node.run(["start-clock"]).stdout.splitlines()
        self._origins[node], node.on_fast_clock = float(origin), True
        # Each reading is late by its way back, so the largest is the best.
        self._engine_ahead = max(self._engine_ahead, float(now) - time.time())
        if job_environment and not job_environment.startswith('"'):  # HTCondor's old syntax.
            environment = ";".join([job_environment.rstrip(";"), *shlex.split(" ".join(variables))])
        else:
            environment = '"{}"'.format(" ".join([job_environment[1:-1], *variables]).strip())
        return shipped_config("fast-clock", environment=environment, rate=str(math.ceil(self._clock.rate)))

    def speed_up(self) -> None:
        """Switch every prepared node from real speed to the clock's rate."""
        nodes, rate = list(self._origins), self._clock.rate
        SOCKET_RESET.require(nodes[0])
        SOCKET_BORROWING.require(nodes[0])
        self._keepers = [(node, node.spawn(["end_stalled_sockets.py", str(rate)])) for node in nodes]
        turn = self._clock.speed_up(self._engine_ahead)
        # libfaketime shows origin + offset + rate * (now - origin), which must equal `now` at the turn.
        in_parallel(
            lambda n: n.run(["set-clock", f"{(rate - 1) * (self._origins[n] - turn):+f} x{rate}"]), nodes
        )
        self._lag_watch = nodes[0].spawn(["watch_lag.py", str(MAX_STALL_POOL_SECONDS / rate)])

    def check(self) -> None:
        """Raise if the machine has fallen behind, or TCP timers no longer follow the clock."""
        self._complaint = self._complaint or self._lagging() or self._lost_keeper()
        if self._complaint:
            raise HarnessError(self._complaint)

    def _lagging(self) -> str:
        if not (self._lag_watch and self._lag_watch.exit_status_ready()):
            return ""
        if not (output := self._lag_watch.makefile().read()):
            return "The watch on the fast clock has died."
        delay, rate = float(output), self._clock.rate
        # The first stall is seldom the worst, so leave a wide margin.
        lower = max(1, min(int(MAX_STALL_POOL_SECONDS / delay / 2), 120))
        return (
            f"This machine cannot keep up with clock={rate:g}: it stalled for {delay * 1000:.0f} ms, or "
            f"{delay * rate:.0f} pool seconds. Use clock={lower} or less, or run fewer tests at once."
        )

    def _lost_keeper(self) -> str:
        for node, keeper in self._keepers:
            if keeper.exit_status_ready():
                words = keeper.makefile_stderr().read().decode(errors="replace")
                return f"TCP timers on {node} no longer follow the fast clock. {words}".strip()
        return ""
