"""What several faults do to a node's daemons."""

from containers.concurrency import ticks
from containers.condor.node import CondorNode
from containers.node import Node

EXIT_TIMEOUT = 10
SIGNAL_TIMEOUT = 10
# In the kernel's mask of a process's pending signals.
_SIGHUP_BIT = 1


def runs(node: Node, daemon: str) -> bool:
    """Whether the daemon, named as in DAEMON_LIST, belongs on the node."""
    return isinstance(node, CondorNode) and daemon in node.daemons


def flush_caches(node: Node, *daemons: str) -> None:
    """Have those of the daemons that run here forget users and addresses, as each does on a reconfig.

    That harms no job. It goes by signal, so that no site's policy and no other fault can stand in its way.
    It returns when each daemon has taken the signal. One that is stopped or hung takes it when it continues.
    """
    if not isinstance(node, CondorNode):
        return
    pids = [pid for daemon in daemons for pid in node.pids(daemon)]
    if not pids:
        return
    node.run(["kill", "-HUP", *pids], check=False)
    for _ in ticks(SIGNAL_TIMEOUT, every=0.02):
        listing = node.run(["ps", "-o", "state=,pending=", "-p", ",".join(pids)], check=False).stdout
        rows = map(str.split, listing.splitlines())
        if all(state in "TZ" or not int(pending, 16) & _SIGHUP_BIT for state, pending in rows):
            return


def outwait_new_shadows(node: Node) -> None:
    """Let the shadows that began without their owner's account crash while the fault is still to blame."""
    is_new = "ps -o etimes= -p $pid | grep -qx ' *[01]'"
    node.run(f"for pid in $(pgrep --exact condor_shadow); do while {is_new}; do sleep 0.05; done; done")


def revive_master(node: CondorNode) -> None:
    """If the master is gone, do as the packaged systemd unit does: clear out its daemons, and start it."""
    if node.pids("master"):
        return
    for _ in ticks(EXIT_TIMEOUT):
        if not node.succeeds(["pkill", "-KILL", "^condor_"]):
            break
    node.start_master()
