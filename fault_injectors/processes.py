"""Faults in a host's processes."""

from dataclasses import dataclass

from containers.concurrency import ticks
from containers.condor.node import CondorNode, daemon_name
from containers.errors import InvalidInput, NothingToHit
from fault_injectors.contract import Endangered, Fault, OneShotFault, Undo
from fault_injectors.daemons import EXIT_TIMEOUT, revive_master

ONE_FOR_EACH_JOB = ("SHADOW", "STARTER", "DAGMAN")


def _require_pids(fault: "KilledDaemon | FrozenDaemon", daemon: str) -> list[str]:
    if not (pids := fault.node.pids(daemon)):
        program = f"condor_{daemon_name(daemon).lower()}"
        if not fault.node.run(["find", "/usr/bin", "/usr/sbin", "/usr/libexec", "-name", program]).stdout:
            raise InvalidInput(f"{fault} names no daemon: {fault.node} has no program {program}.")
        raise NothingToHit(f"{fault} had no effect: no {daemon} is running on {fault.node}.")
    return pids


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

    def endangers(self) -> Endangered:
        names = [daemon_name(daemon) for daemon in self.daemons]
        return [self.node] if "MASTER" in names else [(self.node, name) for name in names]

    def strike(self, undo: Undo) -> int:
        victims: set[str] = set()
        for daemon in self.daemons:
            victims.update(_require_pids(self, daemon))
        if victims.intersection(self.node.pids("master")):
            undo.add(revive_master, self.node)
        # A worker that a daemon forked may end by itself first.
        self.node.run(["kill", "-KILL", *victims], check=False)
        for _ in ticks(EXIT_TIMEOUT, every=0.02):
            if not any(victims.intersection(self.node.pids(daemon)) for daemon in self.daemons):
                return len(victims)
        return 0


@dataclass
class FrozenDaemon(Fault):
    """Every process of the daemon is stopped. Its connections stay open, and it answers nothing.

    Of shadows and starters, that is those that run now. Later jobs get new ones.
    """

    node: CondorNode
    daemon: str

    target = CondorNode

    def touches(self) -> set[str]:
        return {f"the {daemon_name(self.daemon).lower()} on {self.node}"}

    def endangers(self) -> Endangered:
        # Its parent kills it if it stays silent for long.
        return [(self.node, self.daemon)]

    def inject(self, undo: Undo) -> None:
        pids = _require_pids(self, self.daemon)
        # A worker that a daemon forked may end by itself first.
        undo.add(self.node.run, ["kill", "-CONT", *pids], check=False)
        self.node.run(["kill", "-STOP", *pids], check=False)
        if late := set(self.node.pids(self.daemon)).difference(pids):  # Forked in between.
            undo.add(self.node.run, ["kill", "-CONT", *late], check=False)
            self.node.run(["kill", "-STOP", *late], check=False)

    def probe(self) -> bool:
        pids = set(self.node.pids(self.daemon))
        stopped = pids.intersection(self.node.run(["pgrep", "--runstates", "T"], check=False).stdout.split())
        if daemon_name(self.daemon) in ONE_FOR_EACH_JOB:
            return bool(stopped)
        # A process that runs beside a stopped one may well be doing its work.
        return bool(stopped) and stopped == pids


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
