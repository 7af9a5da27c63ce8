"""Faults between hosts."""

from dataclasses import dataclass

from containers.errors import InvalidInput
from containers.features import SOCKET_RESET
from containers.node import Node
from fault_injectors.contract import Fault, OneShotFault, Undo, links, require_node
from fault_injectors.firewall import add_rules, address_set

# Any host that is up refuses it, whatever its daemons are doing.
UNUSED_PORT = 9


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


@dataclass
class Partition(Fault):
    """Packets between the node and its peer, or every other node, vanish in both directions."""

    peer: Node | None = None

    def validate(self) -> None:
        if self.peer is not None:
            _require_peer(self)

    def touches(self) -> set[str]:
        return links(self.node, self._peers())

    def inject(self, undo: Undo) -> None:
        addresses = address_set(self._peers().values())
        add_rules(self.node, undo, [f"ip saddr {addresses} drop"], [f"ip daddr {addresses} drop"])

    def probe(self) -> bool:
        return self.node.reach(self._peers().values(), [UNUSED_PORT]) == {"silent"}

    def _peers(self) -> dict[str, str]:
        if self.peer:
            return {self.peer.name: self.peer.address}
        return {
            name: address for name, address in self.node.network.addresses.items() if name != self.node.name
        }
