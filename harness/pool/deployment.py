"""A pool's containers and network, from host plans to running daemons and back."""

import threading
from collections.abc import Sequence

from containers.cgroups import writable_cgroups_option
from containers.concurrency import in_parallel, signals_deferred
from containers.errors import HarnessError
from containers.network import Network
from containers.node import Node
from containers.pacing import Pacing
from containers.samba.domain import Domain
from containers.site_addresses import require_link
from harness.invariants.healthy import HealthyPool
from harness.pool.default_plans import default_plans
from harness.pool.images import ensure_images
from harness.pool.node import PoolNode
from harness.pool.planned_node import ControllerNode, FileServerNode, PlannedNode, Surroundings
from harness.pool.readiness import wait_until_ready
from harness.sites.plans import site_plans
from harness.spec.host_plan import HostPlan
from harness.spec.pool import PoolSpec
from harness.spec.roles import usual_first
from harness.timeline.monitor import Monitor

NODE_KINDS: dict[str, type[PlannedNode]] = {
    "controller": ControllerNode,
    "condor": PoolNode,
    "file server": FileServerNode,
    "outsider": PlannedNode,
}


class Deployment:
    """The nodes of one pool. Another thread may remove them at any time."""

    def __init__(self, spec: PoolSpec, monitor: Monitor) -> None:
        self.nodes: dict[str, PlannedNode] = {}
        self._spec, self._monitor = spec, monitor
        self._pacing = Pacing(monitor.clock) if monitor.clock.is_fast else None
        self._network: Network[Node] | None = None
        self._lifecycle = threading.Lock()
        self._removed = False

    @property
    def condor_nodes(self) -> list[PoolNode]:
        """The nodes that run HTCondor."""
        return [node for node in self.nodes.values() if isinstance(node, PoolNode)]

    def having(self, role: str) -> list[PoolNode]:
        """Give the nodes of that role. The first is the one to use by default."""
        nodes = {node.name: node for node in self.condor_nodes if role in node.plan.roles}
        return [nodes[name] for name in usual_first(role, list(nodes))]

    def prepare(self) -> None:
        """Make the hosts, and set them up as far as HTCondor's start."""
        if self._spec.cgroups:
            writable_cgroups_option()  # An engine that has none is refused before any image is built.
        plan_hosts = site_plans if self._spec.node else default_plans
        plans = plan_hosts(self._spec, ensure_images(self._spec))
        with self._lifecycle:
            if self._removed:
                raise HarnessError("The pool was removed before it started.")
            self._create(plans)
        in_parallel(lambda node: node.prepare(), self.nodes.values())
        if any(plan.address for plan in plans) and len(plans) > 1:
            first = next(self.nodes[plan.name] for plan in plans if plan.address)
            require_link(first, next(node for node in self.nodes.values() if node is not first))
        in_parallel(lambda node: node.connect(), self.nodes.values())

    def start_daemons(self) -> HealthyPool:
        """Start HTCondor, and wait until the pool is ready for a job."""
        managers = self.having("manager")
        # The managers come first, since others may take up a thread to wait for them.
        in_parallel(lambda node: node.start_daemons(), dict.fromkeys([*managers, *self.nodes.values()]))
        in_parallel(lambda node: node.finish_start(), self.nodes.values())
        wait_until_ready({node: node.plan.version for node in self.condor_nodes}, managers)
        self._monitor.mark()
        healthy = HealthyPool(self._monitor, managers)
        if self._pacing:
            self._pacing.speed_up()
        return healthy

    def remove(self) -> None:
        """Remove all that was made, and return when it is gone."""
        with signals_deferred(), self._lifecycle:
            self._removed = True
            network, self._network = self._network, None
            if network:
                network.remove()

    def _create(self, plans: Sequence[HostPlan]) -> None:
        spec = self._spec
        hostnames = {plan.name: plan.hostnames for plan in plans}
        addresses = {plan.name: plan.address for plan in plans if plan.address}
        self._network = network = Network[Node](list(hostnames), self._monitor.clock, hostnames, addresses)
        network.create()
        domain = Domain(
            spec.users, spec.members, {name: network.addresses[name] for name in spec.controllers}
        )
        around = Surroundings(network, domain, self._monitor, self._pacing, spec.disk_mb)
        disks: dict[tuple[str, str], str] = {}
        for plan in plans:
            node = self.nodes[plan.name] = NODE_KINDS[plan.kind](plan, around)
            for folder, file_system in plan.shared_disks.items():
                if (folder, file_system) not in disks:
                    mode = "755" if folder == "/home" else "1777"
                    disks[folder, file_system] = network.create_disk(f"size={spec.disk_mb}m,mode={mode}")
                node.tmpfs.pop(folder, None)
                node.shared_disks[folder] = disks[folder, file_system]
        self._monitor.watch(list(self.nodes.values()), self._pacing)
