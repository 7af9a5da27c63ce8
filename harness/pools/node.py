"""An HTCondor node as a test sees it: one whose logs feed the pool's timeline."""

from containers.condor.node import CondorNode
from containers.errors import InvalidInput
from containers.network import Network
from harness.record.daemon_log import DaemonLog
from harness.record.monitor import Monitor

# Logs whose file name differs from the stem of their knob.
_KNOB_STEMS = {"START": "STARTD", "SCHED": "SCHEDD", "SHAREDPORT": "SHARED_PORT", "MATCH": "NEGOTIATOR_MATCH"}


class PoolNode(CondorNode):
    def __init__(self, name: str, image: str, network: Network, disk_mb: int, monitor: Monitor) -> None:
        super().__init__(name, image, network, disk_mb)
        self._monitor = monitor
        self._logs: dict[str, DaemonLog] = {}

    def log(self, daemon: str) -> DaemonLog:
        """A daemon's log, named as "Startd", "startd" or "StartLog". It keeps its cursor between calls."""
        stem = daemon.upper().removeprefix("CONDOR_").removesuffix("LOG")
        stem = _KNOB_STEMS.get(stem, stem)
        if stem not in self._logs:
            try:
                path = self.param(f"{stem}_LOG")
            except InvalidInput:
                raise InvalidInput(
                    f"Unknown daemon {daemon!r}: {self.name} has no {stem}_LOG knob."
                ) from None
            self._logs[stem] = DaemonLog(self._monitor, self.name, path)
        return self._logs[stem]
