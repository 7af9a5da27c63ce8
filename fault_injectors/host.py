"""Faults in a host as a whole: its power and its clock."""

from dataclasses import dataclass

from containers.condor.node import CondorNode
from containers.condor.upgrade import restart_daemons
from containers.errors import InvalidInput
from containers.pacing import Pacing
from fault_injectors.contract import Fault, Undo, links
from fault_injectors.firewall import UNUSED_PORT, add_rules

CLOCK_SETTING = "/run/chaos/clock-setting"
# Real seconds that reading two clocks may take on a busy machine.
READING_SECONDS = 5


@dataclass
class HostCrash(Fault):
    """HTCondor and users' processes end at once, and the host goes silent. Healing boots it again."""

    node: CondorNode

    target = CondorNode

    def touches(self) -> set[str]:
        return links(self.node, self.node.peers) | {f"the daemons of {self.node}"}

    def inject(self, undo: Undo) -> None:
        undo.add(self._boot)
        # First, so that no peer hears the dying processes close their connections.
        add_rules(self.node, undo, ["iif != lo drop"], ["oif != lo drop"])
        self.node.run(["end-all-work"])

    def probe(self) -> bool:
        witness = self.node.network.nodes[next(iter(self.node.peers))]
        return witness.reach([self.node.address], [UNUSED_PORT]) == {"silent"} and not self.node.pids(
            "master"
        )

    def _boot(self) -> None:
        if not self.node.pids("master"):
            self.node.start_master()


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
        # Its probe reads another node's clock.
        return {"the pool's clocks", f"the daemons of {self.node}"}

    def inject(self, undo: Undo) -> None:
        node = self.node
        if not node.on_fast_clock:
            own = node.run(["condor_config_val", "STARTER_JOB_ENVIRONMENT"], check=False).stdout.strip()
            node.add_config({"96-skewed-clock": Pacing(node.network.clock).prepare(node, own)})
            restart_daemons(node)
        offset, rate = (before := node.read_text(CLOCK_SETTING).strip()).split()
        if self.seconds > 0:  # After the jump back, every timer of its daemons would be that far away.
            undo.add(restart_daemons, node)
        undo.add(node.run, ["set-clock", before])
        node.run(["set-clock", f"{float(offset) + self.seconds:+f} {rate}"])

    def probe(self) -> bool:
        other = next(node for node in self.node.neighbours() if node is not self.node)
        own, theirs = (float(node.run(["date", "+%s.%N"]).stdout) for node in (self.node, other))
        return (own - theirs) / self.seconds > 0.5
