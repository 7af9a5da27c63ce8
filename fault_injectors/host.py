"""Faults in a host as a whole: its power and its clock."""

from dataclasses import dataclass

from containers.concurrency import ticks
from containers.condor.node import CondorNode
from containers.condor.upgrade import START_TIMEOUT, restart_daemons
from containers.errors import HarnessError, InvalidInput
from containers.node import UNUSED_PORT
from containers.pacing import Pacing
from fault_injectors.contract import Endangered, Fault, Undo, links
from fault_injectors.daemons import flush_caches, revive_master
from fault_injectors.firewall import add_rules

CLOCK_SETTING = "/run/chaos/clock-setting"
# Real seconds that reading two clocks may take on a busy machine.
READING_SECONDS = 5
# A daemon works this out each time that it is asked for the knob.
TIME_KNOBS = "CONDOR_CHAOS_NOW = time()\nCONDOR_CHAOS_TIME = $INT(CONDOR_CHAOS_NOW)"


@dataclass
class HostCrash(Fault):
    """HTCondor and users' processes end at once, and the host goes silent. Healing boots it again."""

    node: CondorNode

    target = CondorNode

    def touches(self) -> set[str]:
        return links(self.node, self.node.peers) | {f"the daemons of {self.node}"}

    def endangers(self) -> Endangered:
        return [self.node]

    def inject(self, undo: Undo) -> None:
        undo.add(revive_master, self.node)
        # First, so that no peer hears the dying processes close their connections.
        add_rules(self.node, undo, ["iif != lo drop"], ["oif != lo drop"])
        self.node.run(["end-all-work"])

    def probe(self) -> bool:
        witness = self.node.network.nodes[next(iter(self.node.peers))]
        is_silent = witness.reach([self.node.address], [UNUSED_PORT]) == {"silent"}
        return is_silent and not self.node.pids("master")


@dataclass
class ClockSkew(Fault):
    """The clock of the node's daemons, jobs and commands jumps ahead by that many pool seconds, or back.

    At real speed the daemons have not loaded libfaketime, so they are restarted first.
    """

    node: CondorNode
    seconds: float

    target = CondorNode

    def validate(self) -> None:
        least = 2 * READING_SECONDS * self.node.network.clock.rate
        if not isinstance(self.seconds, int | float) or not least <= abs(self.seconds) <= 1e8:
            raise InvalidInput(f"{self} needs from {least:g} s to three years, ahead or back.")
        if len(self.node.neighbours()) < 2:
            raise InvalidInput(f"{self} needs another node for its clock to differ from.")

    def touches(self) -> set[str]:
        # Its probe asks the master, and reads another node's clock.
        return {"the pool's clocks", f"the daemons of {self.node}", f"the master on {self.node}"}

    def endangers(self) -> Endangered:
        names = set()
        if "SCHEDD" in self.node.daemons:
            names.add("SHADOW")  # A schedd that is restarted kills them.
        if self._looks_like_a_hang():
            names.update(self.node.daemons, ["SHARED_PORT", "STARTER"])
        return [(self.node, name) for name in sorted(names - {"MASTER"})]

    def inject(self, undo: Undo) -> None:
        node = self.node
        node.add_config({"96-own-time": TIME_KNOBS})
        if node.on_fast_clock:
            flush_caches(node, "master")  # So that it reads those knobs.
        else:
            own = node.run(["condor_config_val", "STARTER_JOB_ENVIRONMENT"], check=False).stdout.strip()
            node.add_config({"96-skewed-clock": Pacing(node.network.clock).prepare(node, own)})
            restart_daemons(node)
        # Healing jumps too. After a jump back, every timer of its daemons would be that far away.
        if self.seconds > 0 or self._looks_like_a_hang():
            undo.add(restart_daemons, node)
        unskewed = node.read_text(CLOCK_SETTING)
        undo.add(self._set_clock, unskewed, 0)
        self._set_clock(unskewed, self.seconds)

    def probe(self) -> bool:
        command_time = float(self.node.run(["date", "+%s"]).stdout)
        return self._is_skewed(command_time) and self._is_skewed(self._master_time())

    def _looks_like_a_hang(self) -> bool:
        """Whether the jump ahead, on injecting or healing, can make daemons kill their children as hung."""
        # Through $INT, since the knob may hold an expression.
        patience = self.node.run("_CONDOR_N='$INT(NOT_RESPONDING_TIMEOUT)' condor_config_val N").stdout
        return abs(self.seconds) > float(patience) / 2

    def _set_clock(self, unskewed: str, skew: float) -> None:
        offset, rate = unskewed.split()
        self.node.run(["set-clock", f"{float(offset) + skew:+f} {rate}"])
        self.node.clock_offset = float(skew)

    def _is_skewed(self, time: float) -> bool:
        other = next(node for node in self.node.neighbours() if node is not self.node)
        return (time - float(other.run(["date", "+%s"]).stdout)) / self.seconds > 0.5

    def _master_time(self) -> float:
        """The other daemons inherit its clock. It restarts itself after a large jump, and is then away."""
        for _ in ticks(START_TIMEOUT):
            answer = self.node.run(["condor_config_val", "-master", "CONDOR_CHAOS_TIME"], check=False)
            if answer.stdout.strip().isdigit():
                return float(answer.stdout)
        raise HarnessError(f"The master on {self.node} does not tell its time: {answer.stderr.strip()}")
