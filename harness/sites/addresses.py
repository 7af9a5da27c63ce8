"""The addresses and interface names that a site's config expects its hosts to have."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv4Network

from containers.errors import InvalidInput
from harness.sites.config import NodeConfig, words
from harness.spec.pool import PoolSpec
from harness.spec.site import is_usable


@dataclass
class Addressing:
    """An addressing holds the hosts' addresses, and what was assumed to arrive at them."""

    addresses: dict[str, IPv4Address] = field(default_factory=dict)
    """Hosts that are left out get any address."""
    assumptions: list[str] = field(default_factory=list)


def collector_hosts(config: NodeConfig) -> list[str]:
    """List the hosts in COLLECTOR_HOST, without their ports."""
    return [re.split(r"[:?>]", entry.lstrip("<"))[0] for entry in words(config.value("COLLECTOR_HOST"))]


def interface_name(config: NodeConfig) -> str:
    """Return an interface name that fits NETWORK_INTERFACE, or eth0 if it names none."""
    named = (word.replace("*", "0") for word in words(config.value("NETWORK_INTERFACE")) if word != "lo")
    return next((name for name in named if re.fullmatch(r"[A-Za-z][\w.-]{0,14}", name)), "eth0")


def plan_addresses(spec: PoolSpec, configs: Mapping[str, NodeConfig]) -> Addressing:
    """Give each host the address that pool.toml sets, else one that the site's config implies."""
    plan = Addressing({name: host.address for name, host in spec.hosts.items() if host.address})

    def assume(name: str, address: IPv4Address, source: str) -> None:
        if name not in plan.addresses and address not in plan.addresses.values():
            plan.addresses[name] = address
            plan.assumptions.append(f"{name} has the address {address}, from {source}")

    for name, host in spec.hosts.items():
        for network in _networks(words(configs[host.kind].value("NETWORK_INTERFACE"))):
            if network.prefixlen == 32:
                assume(name, network[0], "NETWORK_INTERFACE")
    # Only if every node names the same ones. Otherwise the guess could hide one node's typo.
    named = {tuple(collector_hosts(c)) for c in configs.values() if "manager" not in c.roles}
    managers = [name for name, host in spec.hosts.items() if "manager" in configs[host.kind].roles]
    if len(named) == 1:
        for name, network in zip(managers, _networks(list(named.pop())), strict=False):
            assume(name, network[0], "COLLECTOR_HOST")

    free: dict[IPv4Network, Iterator[IPv4Address]] = {}
    for name, host in spec.hosts.items():
        subnet, source = _subnet_for(configs[host.kind], spec, configs)
        if not subnet or name in plan.addresses:
            continue
        if subnet not in free:
            free[subnet] = iter(subnet.hosts())
            if source:
                plan.assumptions.append(f"hosts have addresses in {subnet}, from {source}")
        unused = next((address for address in free[subnet] if address not in plan.addresses.values()), None)
        if not unused:
            raise InvalidInput(f"{subnet} is too small for the site's hosts. Set `subnet` or `address`.")
        plan.addresses[name] = unused
    return plan


def _subnet_for(
    own: NodeConfig, spec: PoolSpec, configs: Mapping[str, NodeConfig]
) -> tuple[IPv4Network | None, str]:
    """Return the subnet, and the knob that it was taken from unless pool.toml gives it."""
    if spec.subnet:
        return spec.subnet, ""
    clues = [("NETWORK_INTERFACE", own)]
    clues += [(knob, config) for knob in ("ALLOW_DAEMON", "ALLOW_WRITE") for config in configs.values()]
    for knob, config in clues:
        for network in _networks(words(config.value(knob))):
            if network.prefixlen < 31:
                return network, knob
    return None, ""


def _networks(entries: list[str]) -> Iterator[IPv4Network]:
    """Read HTCondor's forms: 10.1.2.3, 10.1.*, 10.1.0.0/16 and any of those after `user@domain/`."""
    for entry in entries:
        text = re.sub(r"^(\*|[^/]*@[^/]*)/", "", entry)
        if wildcard := re.fullmatch(r"((?:\d+\.){1,3})\*(\.\*)*", text):
            fixed = wildcard[1].count(".")
            text = f"{wildcard[1]}{'.'.join('0' * (4 - fixed))}/{8 * fixed}"
        with suppress(ValueError):
            network = IPv4Network(text, strict=False)
            if is_usable(network[0]):
                yield network
