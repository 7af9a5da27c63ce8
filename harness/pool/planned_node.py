"""What every kind of node does with its plan, and the kinds that run no HTCondor."""

import posixpath
from dataclasses import dataclass

from containers.concurrency import in_parallel
from containers.network import Network
from containers.node import Node
from containers.pacing import Pacing
from containers.samba.controller import DomainController
from containers.samba.domain import Domain
from containers.samba.file_server import FileServer
from containers.site_addresses import take_address
from harness.pool.snapshot import NodeReading
from harness.spec.host_plan import HostPlan
from harness.timeline.monitor import Monitor


@dataclass(frozen=True)
class Surroundings:
    """What the nodes of one pool share."""

    network: Network[Node]
    domain: Domain
    monitor: Monitor
    pacing: Pacing | None
    disk_mb: int


class PlannedNode(Node):
    """A node that is made from a plan. Every node of the pool takes each step before any takes the next."""

    def __init__(self, plan: HostPlan, around: Surroundings, *more: object) -> None:
        super().__init__(plan.name, plan.image, around.network, *more)  # type: ignore[arg-type]
        self.plan = plan
        self._pacing = around.pacing
        self._clock_config: dict[str, str] = {}
        for folder in plan.disks:
            self.add_disk(folder)
        if self._pacing:
            self.capabilities.append("SYS_PTRACE")  # To read the daemons' TCP timers.

    def prepare(self) -> None:
        """Step 1: start the container, and do all that needs no other node."""
        self.start()
        if self.plan.interface:
            take_address(self, self.plan.interface)
        if self._pacing:
            self._clock_config = {"14-fast-clock": self._pacing.prepare(self, self.plan.job_environment)}

    def connect(self) -> None:
        """Step 2: do what needs the other nodes, but none of HTCondor's daemons."""

    def start_daemons(self) -> None:
        """Step 3: start HTCondor. From here on the pool ages."""

    def finish_start(self) -> None:
        """Step 4: wait for whatever of this node's own is still under way."""

    def save_state(self, reading: NodeReading) -> None:
        """Read what a bundle should hold of this node."""
        # Numeric ids: looking names up would hang during a domain outage.
        reading.save("processes.txt", ["ps", "-eww", "--forest", "-o", "pid,uid,stat,etime,args"])
        if self.plan.kind in ("controller", "file server") or self.plan.joins_domain:
            for path, content in reading.fetch(["/var/log/samba"]).items():
                reading.keep(f"samba/{posixpath.basename(path)}", content)


class ControllerNode(PlannedNode, DomainController):
    """The first controller founds the domain, and a second joins it."""

    def __init__(self, plan: HostPlan, around: Surroundings) -> None:
        super().__init__(plan, around, around.domain)
        self._is_first = plan.name == next(iter(self.domain.controllers))
        passwords = [*self.domain.user_passwords.values(), *self.domain.machine_passwords.values()]
        self.secrets.update(
            password.encode() for password in (*passwords, self.domain.administrator_password)
        )

    def prepare(self) -> None:
        super().prepare()
        if self._is_first:
            self.found_domain()

    def connect(self) -> None:
        if not self._is_first:
            self.join_domain()

    def finish_start(self) -> None:
        if len(self.domain.controllers) > 1:
            self.wait_for_replication()


class FileServerNode(PlannedNode, FileServer):
    """It is made after the nodes that mount its share."""

    def __init__(self, plan: HostPlan, around: Surroundings) -> None:
        super().__init__(plan, around, around.disk_mb)
        for node in self.network.nodes.values():
            if isinstance(node, PlannedNode) and node is not self and node.plan.mounts_share:
                self.add_client(node)

    def prepare(self) -> None:
        super().prepare()
        self.serve()

    def connect(self) -> None:
        in_parallel(self.mount_on, self.clients)
