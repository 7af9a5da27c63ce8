"""Letting HTCondor on a node make cgroups beneath the node's own, with no further capability."""

import functools

from containers.engine import engine_facts
from containers.errors import Unsupported
from containers.network import Network
from containers.node import Node

# The first with the option writable-cgroups.
OLDEST_DOCKER = 28


def writable_cgroups_option() -> str:
    """Give the engine's security option for a writable cgroup, or raise Unsupported if it has none."""
    facts = engine_facts()
    if facts.is_podman:
        return "unmask=/sys/fs/cgroup"
    if facts.remaps_users:
        raise Unsupported(
            f"{facts} gives no cgroups to containers in a user namespace. Use Podman, or a Docker that runs "
            "as root with no userns-remap."
        )
    if facts.major_version < OLDEST_DOCKER:
        raise Unsupported(
            f"{facts} gives cgroups only to privileged containers. "
            f"Use Docker {OLDEST_DOCKER} or newer, or Podman."
        )
    return "writable-cgroups=true"


def grant_cgroups(node: Node) -> None:
    """Call this before the node starts."""
    node.security_options.append(writable_cgroups_option())
    node.has_cgroup_namespace = True


def prepare_cgroups(node: Node) -> None:
    """Raise Unsupported unless a memory limit is enforced on the running node."""
    result = node.run(["prepare-cgroups"], check=False)
    if result.returncode:
        facts, cause = engine_facts(), result.stderr.strip().rpartition("\n")[2]
        raise Unsupported(
            f"A node on {facts} cannot limit memory ({cause}). The engine's account must have the memory "
            "controller, and Podman needs a host with cgroup v2."
        )


@functools.cache
def why_no_cgroups(image: str) -> str:
    """Try cgroups on a throwaway node. Give the reason why they do not work, or nothing if they do."""
    network = Network[Node](["trial"])
    try:
        grant_cgroups(node := Node("trial", image, network))
        network.create()
        prepare_cgroups(node.start())
    except Unsupported as reason:
        return str(reason)
    finally:
        network.remove()
    return ""
