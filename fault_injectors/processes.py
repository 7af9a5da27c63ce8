"""Faults in a host's processes."""

from dataclasses import dataclass

from containers.concurrency import ticks
from containers.condor.node import CondorNode
from containers.errors import InvalidInput, NothingToHit
from fault_injectors.contract import Fault, OneShotFault, Undo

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
                raise NothingToHit(f"{self} had no effect: no {daemon} is running on {self.node}.")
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


@dataclass
class FrozenDaemon(Fault):
    """Every process of the daemon is stopped. Its connections stay open, and it answers nothing."""

    node: CondorNode
    daemon: str

    target = CondorNode

    def touches(self) -> set[str]:
        return {f"the {self.daemon.lower().removeprefix('condor_')} on {self.node}"}

    def inject(self, undo: Undo) -> None:
        if not (pids := self.node.pids(self.daemon)):
            raise NothingToHit(f"{self} had no effect: no {self.daemon} is running on {self.node}.")
        # A worker that a daemon forked may end by itself first.
        undo.add(self.node.run, ["kill", "-CONT", *pids], check=False)
        self.node.run(["kill", "-STOP", *pids], check=False)

    def probe(self) -> bool:
        if not (pids := ",".join(self.node.pids(self.daemon))):
            return False
        states = self.node.run(["ps", "-o", "state=", "-p", pids], check=False).stdout
        # A new shadow or starter may run beside the stopped ones.
        return "T" in states


@dataclass
class BrokenExec(Fault):
    """Users may not read the C library, so each of their programs ends at once with status 127 and no output.

    Root and the condor account still may, so the node goes on accepting jobs.
    """

    node: CondorNode

    target = CondorNode

    def touches(self) -> set[str]:
        return {f"the C library on {self.node}"}

    def inject(self, undo: Undo) -> None:
        library = self.node.run("realpath /usr/lib/*/libc.so.6").stdout.strip()
        mode, group = self.node.run(["stat", "--printf=%a %g", library]).stdout.split()
        undo.add(self.node.run, ["chgrp", group, library])
        self.node.run(["chgrp", "condor", library])
        undo.add(self.node.run, ["chmod", mode, library])
        self.node.run(["chmod", "750", library])

    def probe(self) -> bool:
        result = self.node.run(["true"], user="nobody", check=False)
        return result.returncode == 127 and "libc.so" in result.stderr
