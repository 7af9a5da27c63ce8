"""The part of `doctor` that does on throwaway nodes what pools do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Literal

from containers.cgroups import why_no_cgroups
from containers.concurrency import in_parallel
from containers.errors import HarnessError, Unsupported
from containers.features import FEATURES
from containers.network import Network
from containers.node import Node
from containers.samba.file_server import grant_mounting, try_mounting
from containers.site_addresses import require_link, take_address

SITE_ADDRESSES = {"one": "192.0.2.1", "two": "192.0.2.2"}


@dataclass(frozen=True)
class Diagnosis:
    """A diagnosis is one line of the command's output. Only a problem makes the command fail."""

    level: Literal["ok", "note", "problem"]
    subject: str
    text: str


def try_engine(image: str) -> Iterator[Diagnosis]:
    """Try what every pool needs, and then what only some need."""
    with _two_nodes(image) as (node, peer):
        node.capabilities += ["LINUX_IMMUTABLE", "SYS_PTRACE"]  # As execute nodes and fast clocks have.
        capabilities = ", ".join(node.capabilities)
        try:
            _start(node, peer)
            require_link(node, peer)
        except Unsupported as error:
            yield Diagnosis("problem", "capabilities", str(error))
            return
        except HarnessError as error:
            remedy = f"The engine must allow bridge networks, tmpfs and {capabilities}."
            yield Diagnosis("problem", "capabilities", f"{error} {remedy}")
            return
        yield Diagnosis("ok", "capabilities", f"two nodes talk on an isolated network, with {capabilities}")
        for feature in FEATURES:
            yield _optional("kernel", feature.name, partial(feature.require, node))
    yield _optional("sites", "a site's own addresses, and a shared disk", partial(_try_site, image))
    yield _optional("file server", "FUSE mounts", partial(_try_fuse, image))
    yield _optional("cgroups", "memory limits", partial(_try_cgroups, image))


def _optional(subject: str, what: str, trial: Callable[[], None]) -> Diagnosis:
    try:
        trial()
    except Unsupported as reason:
        return Diagnosis("note", subject, f"{reason} Until then, tests that need this end as unsupported.")
    except HarnessError as error:
        return Diagnosis("problem", subject, f"{what}: {error}")
    return Diagnosis("ok", subject, what)


@contextmanager
def _two_nodes(image: str, addresses: dict[str, str] | None = None) -> Iterator[tuple[Node, Node]]:
    network = Network[Node](["one", "two"], site_addresses=addresses)
    try:
        yield Node("one", image, network), Node("two", image, network)
    finally:
        network.remove()


def _start(*nodes: Node) -> None:
    nodes[0].network.create()
    in_parallel(Node.start, nodes)


def _try_site(image: str) -> None:
    with _two_nodes(image, SITE_ADDRESSES) as (node, peer):
        node.shared_disks["/srv"] = peer.shared_disks["/srv"] = node.network.create_disk("size=1m")
        _start(node, peer)
        in_parallel(lambda each: take_address(each, "site0"), [node, peer])
        require_link(node, peer)
        node.write_text("/srv/note", "shared")
        peer.read_text("/srv/note")


def _try_fuse(image: str) -> None:
    with _two_nodes(image) as (node, _):
        grant_mounting(node)
        _start(node)
        try_mounting(node)


def _try_cgroups(image: str) -> None:
    if reason := why_no_cgroups(image):
        raise Unsupported(reason)
