"""A pool's containers and network, from nothing to running daemons and back."""

import threading
from collections.abc import Sequence

from containers.concurrency import in_parallel
from containers.condor import credentials
from containers.errors import HarnessError
from containers.network import DOMAIN, Network
from containers.node import Node
from containers.pacing import Pacing
from containers.samba.controller import DomainController
from containers.samba.domain import Domain
from containers.samba.file_server import FileServer
from containers.samba.member import Member
from harness.pool.layout import config_files, ensure_images
from harness.pool.node import PoolNode
from harness.pool.readiness import wait_for_collector, wait_until_ready
from harness.spec.pool import PoolSpec
from harness.timeline.monitor import Monitor


class Hosts:
    def __init__(self, spec: PoolSpec, monitor: Monitor) -> None:
        self._spec = spec
        self._monitor = monitor
        self._network: Network | None = None
        self._lifecycle = threading.Lock()
        self._stopped = False
        self._pacing = Pacing(monitor.clock) if monitor.clock.is_fast else None
        self._file_server: FileServer | None = None
        self.condor: dict[str, PoolNode] = {}
        self.nodes: dict[str, Node] = {}
        self.ticket_holders: Sequence[str] = spec.users if "ap" in spec.members else ()
        """The users whose jobs carry a Kerberos ticket."""

    def having(self, role: str) -> list[PoolNode]:
        return [node for name, node in self.condor.items() if role in self._roles(name)]

    def start(self) -> None:
        images = ensure_images(self._spec)
        with self._lifecycle:
            if self._stopped:
                raise HarnessError("The pool was removed before it started.")
            self._create(images)
        in_parallel(self._prepare, self.nodes.values())
        if isinstance(second := self.nodes.get("dc2"), DomainController):
            second.join_domain()
        if self._spec.timers == "production":
            in_parallel(wait_for_collector, self.having("manager"))
        in_parallel(self._join, self.condor.values())
        for access_point in self.having("submit"):
            self._monitor.follow_events(access_point)
        in_parallel(self._log_in, self.ticket_holders)
        if second:
            controllers = [node for node in self.nodes.values() if isinstance(node, DomainController)]
            in_parallel(DomainController.wait_for_replication, controllers)
        wait_until_ready(list(self.condor.values()), self.having("manager"), self._spec)
        self._monitor.sync_events()
        if self._pacing:
            self._pacing.speed_up()

    def stop(self) -> None:
        with self._lifecycle:
            self._stopped = True
            network, self._network = self._network, None
            if network:
                network.remove()

    def _create(self, images: dict[str, str]) -> None:
        spec = self._spec
        self._network = network = self._new_network(list(images))
        network.create()
        domain = Domain(
            spec.users, spec.members, {name: network.addresses[name] for name in spec.controllers}
        )
        self.nodes = network.nodes
        for name in spec.controllers:
            DomainController(name, images[name], network, domain)
        for name in spec.names:
            self.condor[name] = PoolNode(name, images[name], network, spec.disk_mb, self._monitor)
        for node in self.having("execute"):
            node.capabilities.append("LINUX_IMMUTABLE")  # For UndeletableSandboxes.
        for name in spec.members:
            self.condor[name].member = Member(self.condor[name], domain)
        if spec.file_server:
            self._file_server = FileServer("fs", images["fs"], network, spec.disk_mb)
            for name in spec.nodes_in(spec.file_server):
                self._file_server.add_client(self.condor[name])
        self._equip(network, images)
        for host in self.nodes.values() if self._pacing else ():
            host.capabilities.append("SYS_PTRACE")  # To read the daemons' TCP timers.
        self._monitor.watch(list(self.nodes.values()), self._pacing)

    def _prepare(self, node: Node) -> None:
        """All that a node can do before the others are up."""
        self._start_node(node)
        pacing = self._pacing
        clock_config = {"14-fast-clock": pacing.prepare(node, self._job_environment(node))} if pacing else {}
        if isinstance(node, PoolNode):
            self._configure(node, clock_config)
            if node.member:
                node.member.join()
            if "manager" in self._roles(node.name):
                self._start_condor(node, manager=node)
        elif isinstance(node, FileServer):
            node.serve()
        elif isinstance(node, DomainController) and node.name == "dc1":
            node.found_domain()

    def _join(self, node: PoolNode) -> None:
        roles, manager = self._roles(node.name), self.having("manager")[0]
        # A daemon that misses the collector waits a whole update interval: 5 minutes on production timers.
        # A startd's first update comes a second after its start, so on quick timers it need not wait.
        if "submit" in roles:
            wait_for_collector(manager)
        if "manager" not in roles:
            self._start_condor(node, manager)
        if node.member:
            node.member.go_online()
            node.member.make_homes()
        if self._file_server and node in self._file_server.clients:
            self._file_server.mount_on(node)
        if "CREDMON_KRB" in node.daemons and not self._spec.node:
            credentials.wait_for_credmon(node)

    def _start_condor(self, node: PoolNode, manager: PoolNode) -> None:
        node.install_token(manager.issue_token(self._identity(node, manager)))
        node.start_master()

    def _log_in(self, user: str) -> None:
        self.condor["ap"].kinit(user)
        credentials.store_ticket(self.condor["ap"], user)

    def _add_users(self, node: PoolNode, more: Sequence[str] = ()) -> None:
        spec = self._spec
        local = spec.local_users if node.member else spec.all_users
        node.add_users([*spec.all_users, *more], local=[*local, *more])

    # A site does the rest in its own way.

    def _roles(self, name: str) -> list[str]:
        return [self._spec.roles[name]]

    def _new_network(self, names: list[str]) -> Network:
        return Network(names, self._monitor.clock)

    def _equip(self, network: Network, images: dict[str, str]) -> None:
        """The last changes before the containers are made."""

    def _start_node(self, node: Node) -> None:
        node.start()

    def _job_environment(self, node: Node) -> str:
        return ""

    def _configure(self, node: PoolNode, clock_config: dict[str, str]) -> None:
        self._add_users(node)
        node.configure(config_files(self._spec, node.name) | clock_config)
        if self._spec.domain:
            credentials.prepare_store(node)
        if node.name == "cm":
            node.create_signing_key()

    def _identity(self, node: PoolNode, manager: PoolNode) -> str:
        return f"condor@{DOMAIN}"
