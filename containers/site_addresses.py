"""Giving nodes the addresses and interface names of a site, on a bridge that has another subnet.

The site's subnet may well be the host's too. So nodes translate the addresses as packets leave and arrive,
and the host's firewall sees only the bridge's own. The kernel refuses that in a user namespace. There the
site's addresses cross the bridge as they are, and a rootless engine's bridge is not on the host.
"""

import json

from containers.engine import engine_facts
from containers.errors import Unsupported
from containers.features import NFTABLES
from containers.node import UNUSED_PORT, Node


def take_address(node: Node, interface: str) -> None:
    """Give a running node its site's address, on an interface of that name."""
    network = node.network
    translates = network.addresses != network.bridge_addresses and not engine_facts().remaps_users
    if translates:
        NFTABLES.require(node)
    request = {
        "address": node.address,
        "interface": interface,
        "on_bridge": {network.addresses[name]: real for name, real in network.bridge_addresses.items()},
        "translates": translates,
    }
    node.run(["take_address.py"], stdin=json.dumps(request))


def require_link(node: Node, peer: Node) -> None:
    """Raise Unsupported unless packets pass between two nodes. Daemons would only fail to find each other."""
    if node.reach([peer.address], [UNUSED_PORT]) == {"silent"}:
        where = "the engine's own network namespace" if engine_facts().is_rootless else "the engine's host"
        raise Unsupported(
            f"On {engine_facts()}, a firewall drops the packets from {node.address} to {peer.address} on the "
            f"pool's bridge. Set net.bridge.bridge-nf-call-iptables to 0 in {where}."
        )
