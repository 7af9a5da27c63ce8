"""An HTCondor node as a test sees it: one whose logs feed the pool's timeline."""

from functools import partial

from containers.condor.node import CondorNode
from containers.condor.upgrade import install_packages, restart_daemons, upgraded_image
from containers.errors import InvalidInput
from containers.images.catalog import check_reported
from containers.network import Network
from harness.timeline.daemon_log import DaemonLog
from harness.timeline.monitor import Monitor

# Logs whose file name differs from the stem of their knob.
_KNOB_STEMS = {"START": "STARTD", "SCHED": "SCHEDD", "SHAREDPORT": "SHARED_PORT", "MATCH": "NEGOTIATOR_MATCH"}
_WRITERS = {"SHADOW": "SCHEDD", "STARTER": "STARTD"} | {
    daemon: daemon for daemon in ("SCHEDD", "STARTD", "COLLECTOR", "NEGOTIATOR")
}


class PoolNode(CondorNode):
    def __init__(self, name: str, image: str, network: Network, disk_mb: int, monitor: Monitor) -> None:
        super().__init__(name, image, network, disk_mb)
        self._monitor = monitor
        self._logs: dict[str, DaemonLog] = {}
        self._upgraded_image = ""
        self.earlier_versions: list[str] = []
        """What the daemons reported before each upgrade."""

    def log(self, daemon: str) -> DaemonLog:
        """A daemon's log, named as "Startd", "startd" or "StartLog". It keeps its cursor between calls."""
        stem = daemon.upper().removeprefix("CONDOR_").removesuffix("LOG")
        stem = _KNOB_STEMS.get(stem, stem)
        if (writer := _WRITERS.get(stem)) and writer not in self.daemons:
            # It would stay empty, and a line's absence from it would prove nothing.
            raise InvalidInput(f"{self.name} has no {daemon} log, since it runs no {writer}.")
        if stem not in self._logs:
            try:
                path = self.param(f"{stem}_LOG")
            except InvalidInput:
                raise InvalidInput(
                    f"Unknown daemon {daemon!r}: {self.name} has no {stem}_LOG knob."
                ) from None
            self._logs[stem] = DaemonLog(self._monitor, self.name, path)
        return self._logs[stem]

    def upgrade(self, source: str) -> None:
        """Install that version's packages and restart HTCondor. Returns when the new daemons answer."""
        self.check_alive()
        image = upgraded_image(self._upgraded_image or self.image, source)
        upgrade, itself = f"Upgrade of {self} to {source}", frozenset([self.name])
        record = partial(self._monitor.timeline.add_fault_step, self.name, upgrade, endangered=itself)
        record("on")
        install_packages(self, image)
        self._upgraded_image = image
        self.earlier_versions.append(self.version)
        self.version = restart_daemons(self)
        record("off")
        check_reported(self.name, source, self.version)
