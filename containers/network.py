"""A pool's own network, with no way out of it."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ipaddress import IPv4Network
from typing import Generic, Protocol, TypeVar

from docker.errors import APIError, NotFound
from docker.types import IPAMConfig, IPAMPool

from containers import podman
from containers.clock import Clock
from containers.concurrency import attempt, in_parallel, raise_together, signals_deferred
from containers.engine import engine, engine_errors, engine_facts
from containers.errors import HarnessError
from containers.ownership import owner_labels

DOMAIN = "pool.test"

# Reserved for test networks (RFC 2544) and never routed. Docker's own ranges hold only about 30 networks.
ADDRESS_SPACE = IPv4Network("198.18.0.0/15")
SUBNET_ATTEMPTS = 50

# Below 1280, Linux gives the host no IPv6 address on the bridge.
MTU = 1276
# Without the first, the host has an IPv4 address even on an internal bridge.
DOCKER_OPTIONS = {"com.docker.network.bridge.inhibit_ipv4": "true", "com.docker.network.driver.mtu": str(MTU)}


class Stoppable(Protocol):
    """All that a network needs of its nodes."""

    def stop(self) -> None: ...


NodeType = TypeVar("NodeType", bound=Stoppable)


def random_subnet(hosts: int) -> IPv4Network:
    """The smallest subnet that holds the hosts beside its network, gateway and broadcast addresses."""
    host_bits = (hosts + 2).bit_length()
    offset = secrets.randbelow(ADDRESS_SPACE.num_addresses >> host_bits) << host_bits
    return IPv4Network((ADDRESS_SPACE[offset], 32 - host_bits))


class Network(Generic[NodeType]):
    """An internal bridge, with a name and an address for each node."""

    def __init__(
        self,
        node_names: Sequence[str],
        clock: Clock | None = None,
        hostnames: Mapping[str, Sequence[str]] | None = None,
        site_addresses: Mapping[str, str] | None = None,
    ) -> None:
        self.clock = clock or Clock()
        self.name = f"condor-chaos-{secrets.token_hex(5)}"
        self.hostnames = {
            name: (hostnames or {}).get(name) or (f"{name}.{DOMAIN}", name) for name in node_names
        }
        """Each node's names, with its full name first."""
        self.bridge_addresses: dict[str, str] = {}
        self.addresses: dict[str, str] = {}
        """As the nodes see them. A site has its own: see site_addresses.py."""
        self.nodes: dict[str, NodeType] = {}
        self._site_addresses = site_addresses or {}
        self._disks: list[str] = []

    def create(self) -> None:
        """Make the bridge on a free subnet."""
        podman.check_usable()
        labels = owner_labels()
        with engine_errors("create the pool's network"):
            for _ in range(SUBNET_ATTEMPTS):
                subnet = random_subnet(len(self.hostnames))
                if self._claim(subnet, labels):
                    self.bridge_addresses = {
                        name: str(subnet[2 + i]) for i, name in enumerate(self.hostnames)
                    }
                    self.addresses = {**self.bridge_addresses, **self._site_addresses}
                    return
        raise HarnessError(f"Other networks leave no free subnet in {ADDRESS_SPACE}.")

    def hosts_file(self) -> str:
        """Give every node's /etc/hosts. The engines' own differ, and Podman's has the host's names too."""
        lines = [f"{self.addresses[node]} {' '.join(names)}" for node, names in self.hostnames.items()]
        return "\n".join(["127.0.0.1 localhost", "::1 localhost", *lines])

    def create_disk(self, options: str) -> str:
        """Make a tmpfs that several nodes can mount, in place of a network file system. Returns its name."""
        self._disks.append(name := f"{self.name}-{len(self._disks)}")
        with engine_errors("create a shared disk"):
            settings = {"type": "tmpfs", "device": "tmpfs", "o": options}
            engine().api.create_volume(name, driver_opts=settings, labels=owner_labels())
        return name

    def remove(self) -> None:
        """Remove the network with its nodes and shared disks. Every step is attempted."""
        with signals_deferred():
            failures = in_parallel(lambda node: attempt(node.stop), list(self.nodes.values()))
            raise_together([*failures, attempt(self._remove_itself)])

    def _remove_itself(self) -> None:
        with engine_errors(f"remove network {self.name}"):
            for disk in self._disks:
                with suppress(NotFound):
                    engine().api.remove_volume(disk)
            with suppress(NotFound):
                engine().api.remove_network(self.name)

    def _claim(self, subnet: IPv4Network, labels: dict[str, str]) -> bool:
        try:
            if engine_facts().is_podman:
                podman.create_bridge(self.name, subnet, MTU, labels)
            else:
                addresses = IPAMConfig(pool_configs=[IPAMPool(subnet=str(subnet))])
                engine().api.create_network(
                    self.name, "bridge", DOCKER_OPTIONS, addresses, internal=True, labels=labels
                )
        except APIError as error:
            if "overlap" in str(error.explanation) or "already used" in str(error.explanation):
                return False
            raise
        return True
