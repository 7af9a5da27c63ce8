"""What faults need of the kernel, tried from inside a node."""

from dataclasses import dataclass

from containers.errors import Unsupported
from containers.node import Node


@dataclass(frozen=True)
class Feature:
    """A feature of the kernel is present if its `trial` command succeeds in a node."""

    name: str
    trial: str
    remedy: str

    def works_on(self, node: Node) -> bool:
        """Tell whether the node's kernel has the feature."""
        return node.succeeds(self.trial.split())

    def require(self, node: Node) -> None:
        """Raise Unsupported, with the remedy, unless the node's kernel has the feature."""
        if not self.works_on(node):
            raise Unsupported(f"The engine's host lacks {self.name}. {self.remedy}")


NFTABLES = Feature(
    "nftables",
    "nft --check add table inet trial",
    "Load the nf_tables kernel module there.",
)
SOCKET_RESET = Feature(
    "socket resets (ss --kill)",
    "can_reset_sockets.py",
    "Use a kernel built with CONFIG_INET_DIAG_DESTROY.",
)
APPEND_ONLY = Feature(
    "append-only folders (chattr +a)",
    "can-append-only",
    "Use Linux 6.0 or newer, and an engine that is not rootless.",
)
SOCKET_BORROWING = Feature(
    "pidfd_getfd, which a fast clock needs",
    "end_stalled_sockets.py --trial",
    "Use Linux 5.6 or newer, and an engine whose seccomp profile allows it with SYS_PTRACE.",
)
TOKEN_BUCKET = Feature(
    "the tbf queue", "has-queue tbf rate 10gbit burst 10mb latency 1s", "Load sch_tbf there."
)
NETEM = Feature("the netem queue", "has-queue netem delay 0ms", "Load sch_netem there.")
FEATURES = (NFTABLES, SOCKET_RESET, APPEND_ONLY, SOCKET_BORROWING, TOKEN_BUCKET, NETEM)
