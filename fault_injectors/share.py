"""Faults in the file server."""

from dataclasses import dataclass

from containers.concurrency import in_parallel
from containers.errors import InvalidInput
from containers.node import Node
from containers.samba.file_server import MOUNT_POINT, SMB_PORT, FileServer
from fault_injectors.contract import Fault, Undo
from fault_injectors.firewall import address_set, turn_away


@dataclass
class ShareOutage(Fault):
    """The server refuses SMB, to every client or to one. The mounts cache nothing, so they fail at once."""

    node: FileServer
    member: Node | None = None

    target = FileServer
    settle_seconds = 10

    def validate(self) -> None:
        if self.member and self.member not in self.node.clients:
            raise InvalidInput(f"{self} needs one of the nodes that mount the share: {self.node.clients}.")

    def touches(self) -> set[str]:
        return {f"the share on {client}" for client in self._clients()}

    def inject(self, undo: Undo) -> None:
        undo.add(in_parallel, self.node.wait_for_share, self._clients())
        clients = address_set(client.address for client in self._clients())
        turn_away(self.node, undo, "down", f"ip saddr {clients} tcp dport {SMB_PORT}")

    def probe(self) -> bool:
        return not any(in_parallel(lambda client: client.succeeds(["ls", MOUNT_POINT]), self._clients()))

    def _clients(self) -> list[Node]:
        return [self.member] if self.member else self.node.clients
