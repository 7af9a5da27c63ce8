"""Faults in a host's processes."""

from dataclasses import dataclass

from containers.concurrency import ticks
from containers.condor import CondorNode
from containers.errors import HarnessError, InvalidInput
from fault_injectors.contract import OneShotFault, Undo

EXIT_TIMEOUT = 10


@dataclass(init=False)
class KilledDaemon(OneShotFault):
    """Every process of the named daemons gets SIGKILL, all at once.

    Bringing them back is HTCondor's job. A killed master stays down until the fault is healed.
    """

    node: CondorNode
    daemons: tuple[str, ...]

    target = CondorNode

    def __init__(self, node: CondorNode, *daemons: str) -> None:
        super().__init__(node)
        if not daemons:
            raise InvalidInput('KilledDaemon needs the daemons to kill, as in KilledDaemon(node, "schedd").')
        self.daemons = daemons

    def strike(self, undo: Undo) -> int:
        victims: set[str] = set()
        for daemon in self.daemons:
            if not (pids := self.node.pids(daemon)):
                raise HarnessError(f"{self} had no effect: no {daemon} is running on {self.node}.")
            victims.update(pids)
        if victims.intersection(self.node.pids("master")):
            undo.add(self._restart_master)
        # A worker that a daemon forked may end by itself first.
        self.node.run(["kill", "-KILL", *victims], check=False)
        for _ in ticks(EXIT_TIMEOUT):
            if not any(victims.intersection(self.node.pids(daemon)) for daemon in self.daemons):
                return len(victims)
        return 0

    def _restart_master(self) -> None:
        # As the packaged systemd unit does, clear out the old master's daemons first.
        for _ in ticks(EXIT_TIMEOUT):
            if not self.node.succeeds(["pkill", "-KILL", "^condor_"]):
                break
        self.node.start_master()
