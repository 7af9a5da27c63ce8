"""A pool's own network, with no way out of it."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Network
from typing import TYPE_CHECKING

from docker.errors import APIError, NotFound
from docker.types import IPAMConfig, IPAMPool

from containers.clock import Clock
from containers.engine import engine, engine_errors
from containers.errors import HarnessError
from containers.ownership import owner_labels

if TYPE_CHECKING:
    from containers.node import Node

DOMAIN = "pool.test"

# Reserved for test networks (RFC 2544) and never routed. Docker's own ranges hold only about 30 networks.
ADDRESS_SPACE = IPv4Network("198.18.0.0/15")
SUBNET_ATTEMPTS = 50

# The host keeps addresses even on an internal bridge. Below an MTU of 1280, Linux gives it none in IPv6.
NO_HOST_ADDRESS = {"com.docker.network.bridge.inhibit_ipv4": "true", "com.docker.network.driver.mtu": "1276"}


def random_subnet(hosts: int) -> IPv4Network:
    """The smallest subnet that holds the hosts beside its network, gateway and broadcast addresses."""
    host_bits = (hosts + 2).bit_length()
    offset = secrets.randbelow(ADDRESS_SPACE.num_addresses >> host_bits) << host_bits
    return IPv4Network((ADDRESS_SPACE[offset], 32 - host_bits))


class Network:
    def __init__(self, node_names: Sequence[str], clock: Clock | None = None) -> None:
        self.clock = clock or Clock()
        self.name = f"condor-chaos-{secrets.token_hex(5)}"
        self.addresses: dict[str, str] = {}
        self.nodes: dict[str, Node] = {}
        self._node_names = node_names

    def create(self) -> None:
        labels = owner_labels()
        with engine_errors("create the pool's network"):
            for _ in range(SUBNET_ATTEMPTS):
                subnet = random_subnet(len(self._node_names))
                if self._claim(subnet, labels):
                    self.addresses = {name: str(subnet[2 + i]) for i, name in enumerate(self._node_names)}
                    return
        raise HarnessError(f"Other Docker networks leave no free subnet in {ADDRESS_SPACE}.")

    def remove(self) -> None:
        with engine_errors(f"remove network {self.name}"), suppress(NotFound):
            engine().api.remove_network(self.name)

    def _claim(self, subnet: IPv4Network, labels: dict[str, str]) -> bool:
        try:
            engine().api.create_network(
                self.name,
                driver="bridge",
                internal=True,
                options=NO_HOST_ADDRESS,
                ipam=IPAMConfig(pool_configs=[IPAMPool(subnet=str(subnet))]),
                labels=labels,
            )
        except APIError as error:
            if "overlap" in str(error.explanation):
                return False
            raise
        return True
