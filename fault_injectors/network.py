"""Faults between hosts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from containers.condor.node import QUERYABLE
from containers.errors import InvalidInput, unknown
from containers.features import SOCKET_RESET
from containers.node import UNUSED_PORT, Node
from fault_injectors.contract import Fault, OneShotFault, Undo, links, require_node
from fault_injectors.daemons import flush_caches
from fault_injectors.firewall import add_rules, address_set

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
        arguments = f"node={self.node}, peer={self.peer}"
        if self.direction != "both":
            arguments += f", direction={self.direction!r}"
        if self.ports:
            arguments += f", ports={self.ports!r}"
        return f"Partition({arguments})"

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
        incoming = [] if self.direction == "out" else self._drop_rules("saddr")
        outgoing = [] if self.direction == "in" else self._drop_rules("daddr")
        add_rules(self.node, undo, incoming, outgoing)

    def probe(self) -> bool:
        return self.node.reach(self._peers().values(), self.ports or [UNUSED_PORT]) == {"silent"}

    def _drop_rules(self, peer_field: str) -> list[str]:
        packets = f"ip {peer_field} {address_set(self._peers().values())}"
        if not self.ports:
            return [f"{packets} drop"]
        ports = address_set(map(str, self.ports))
        return [f"{packets} meta l4proto {{tcp, udp}} th {end} {ports} drop" for end in ("sport", "dport")]

    def _peers(self) -> dict[str, str]:
        return {self.peer.name: self.peer.address} if self.peer else self.node.peers


@dataclass
class DnsOutage(Fault):
    """No other host's name resolves on the node.

    Its daemons would go on using the addresses that they have, so they are made to look them up again unless
    `warm_caches` is set.
    """

    warm_caches: bool = field(default=False, kw_only=True, repr=False)

    def touches(self) -> set[str]:
        return {f"name resolution on {self.node}"}

    def inject(self, undo: Undo) -> None:
        hosts, peers = self.node.read_text(HOSTS), set(self.node.peers.values())
        lines = hosts.splitlines(keepends=True)
        without_peers = "".join(f"#{line[1:]}" if peers & set(line.split()) else line for line in lines)
        undo.add(self._look_up_again)
        undo.add(self._overwrite_hosts, hosts)
        self._overwrite_hosts(without_peers)
        # A domain's members would ask its controller next.
        add_rules(self.node, undo, [], ["meta l4proto {tcp, udp} th dport 53 reject"])
        self._look_up_again()

    def probe(self) -> bool:
        names = [self.node.network.hostnames[peer][0] for peer in self.node.peers]
        return not self.node.run(["getent", "hosts", *names], check=False).stdout

    def _overwrite_hosts(self, text: str) -> None:
        """The text is as long as the file, which is never emptied, so the node's own name always resolves."""
        self.node.run(["dd", f"of={HOSTS}", "bs=1M", "iflag=fullblock", "conv=notrunc"], stdin=text)

    def _look_up_again(self) -> None:
        if not self.warm_caches:
            flush_caches(self.node, *QUERYABLE)
