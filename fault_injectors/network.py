"""Faults between hosts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from containers.errors import InvalidInput, unknown
from containers.features import SOCKET_RESET
from containers.node import Node
from fault_injectors.contract import Fault, OneShotFault, Undo, links, require_node
from fault_injectors.firewall import UNUSED_PORT, add_rules, address_set

HOSTS = "/etc/hosts"


def _require_peer(fault: "DroppedSockets | Partition") -> None:
    require_node(fault, fault.peer)
    if fault.peer is fault.node or (fault.peer and fault.peer.network is not fault.node.network):
        raise InvalidInput(f"{fault} needs another node of the same pool as its peer.")


@dataclass
class DroppedSockets(OneShotFault):
    """Every open TCP connection between the two nodes is reset. New ones work."""

    peer: Node

    def validate(self) -> None:
        _require_peer(self)
        SOCKET_RESET.require(self.node)

    def strike(self, undo: Undo) -> int:
        before = self._connections()
        # Some versions of ss complain although the reset happens, so count what is gone instead.
        self.node.run(["ss", "--kill", *self._selection()], check=False)
        return len(before - self._connections())

    def _selection(self) -> list[str]:
        return ["--tcp", "--numeric", "--no-header", "state", "established", "dst", self.peer.address]

    def _connections(self) -> set[tuple[str, ...]]:
        listing = self.node.run(["ss", *self._selection()]).stdout
        return {tuple(line.split()[-2:]) for line in listing.splitlines()}


@dataclass(repr=False)
class Partition(Fault):
    """Packets between the node and its peer, or every other node, vanish.

    `direction` is as the node sees it. With `ports`, only packets to or from those TCP and UDP ports do.
    """

    peer: Node | None = None
    direction: Literal["both", "in", "out"] = field(default="both", kw_only=True)
    ports: Sequence[int] = field(default=(), kw_only=True)

    def __repr__(self) -> str:
        narrowed = [f"direction={self.direction!r}"] * (self.direction != "both")
        narrowed += [f"ports={self.ports!r}"] * bool(self.ports)
        return f"Partition({', '.join([f'node={self.node}', f'peer={self.peer}', *narrowed])})"

    def validate(self) -> None:
        if self.peer is not None:
            _require_peer(self)
        if self.direction not in ("both", "in", "out"):
            raise unknown("direction", self.direction, ("both", "in", "out"))
        if not isinstance(self.ports, list | tuple) or not all(
            isinstance(port, int) and 0 < port < 65536 for port in self.ports
        ):
            raise InvalidInput(f"{self} needs a list of port numbers, such as ports=[9618].")

    def touches(self) -> set[str]:
        return links(self.node, self._peers())

    def inject(self, undo: Undo) -> None:
        addresses, ports = address_set(self._peers().values()), address_set(map(str, self.ports))
        packets = (
            [f"meta l4proto {{tcp, udp}} th {end} {ports}" for end in ("sport", "dport")]
            if self.ports
            else [""]
        )
        incoming, outgoing = (
            [f"ip {end} {addresses} {p} drop" for p in packets] for end in ("saddr", "daddr")
        )
        add_rules(self.node, undo, incoming * (self.direction != "out"), outgoing * (self.direction != "in"))

    def probe(self) -> bool:
        return self.node.reach(self._peers().values(), self.ports or [UNUSED_PORT]) == {"silent"}

    def _peers(self) -> dict[str, str]:
        return {self.peer.name: self.peer.address} if self.peer else self.node.peers


@dataclass
class DnsOutage(Fault):
    """No other host's name resolves on the node. Daemons keep the addresses that they already have."""

    def touches(self) -> set[str]:
        return {f"name resolution on {self.node}"}

    def inject(self, undo: Undo) -> None:
        hosts, peers = self.node.read_text(HOSTS), set(self.node.peers.values())
        own = [line for line in hosts.splitlines(keepends=True) if not peers.intersection(line.split())]
        undo.add(self.node.write_text, HOSTS, hosts)
        self.node.write_text(HOSTS, "".join(own))
        # A domain's members would ask its controller next.
        add_rules(self.node, undo, [], ["meta l4proto {tcp, udp} th dport 53 reject"])

    def probe(self) -> bool:
        names = [self.node.network.hostnames[peer][0] for peer in self.node.peers]
        return not self.node.run(["getent", "hosts", *names], check=False).stdout
