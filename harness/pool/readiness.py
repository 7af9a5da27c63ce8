"""When a pool is ready: the collector knows every daemon and slot, so the next cycle can match a job."""

import math
import time
from collections.abc import Mapping, Sequence
from textwrap import indent

from containers.concurrency import in_parallel, ticks
from containers.condor.node import CondorNode
from containers.errors import StartFailed
from containers.images.catalog import check_reported
from harness.jobs.queue import QueryFailed, ask_for_ads
from harness.timeline.vocabulary import Ad

# Counted from the last daemon that appeared, so that it suits pools of any size.
STALL_SECONDS = 40
CHECKUP_SECONDS = 2
# HAD elects a negotiator after two of its intervals, which grow with its timeout.
ELECTION_SECONDS = 180

# A master takes 5 s over its first update, and no match depends on it.
AD_TYPES = {"NEGOTIATOR": "Negotiator", "SCHEDD": "Scheduler", "STARTD": "Machine"}


def wait_for_collector(manager: CondorNode) -> None:
    """Wait until the manager's collector listens."""
    if "COLLECTOR" not in manager.daemons:
        raise StartFailed(f"The DAEMON_LIST of {manager.name} has no COLLECTOR, so the pool cannot start.")
    address_file = manager.param("COLLECTOR_ADDRESS_FILE")
    for _ in ticks(STALL_SECONDS, every=0.02):
        if manager.succeeds(["test", "-e", address_file]):
            return
        if manager.master_was_started:
            manager.check_daemons_started()
    raise StartFailed(f"The collector on {manager.name} did not start within {STALL_SECONDS} s.")


def wait_until_ready(nodes: Mapping[CondorNode, str], managers: Sequence[CondorNode]) -> None:
    """Wait for each node to be advertised, with the version that it maps to."""
    awaited = [(node, daemon) for node in nodes for daemon in node.daemons if daemon in AD_TYPES]
    last_progress = last_checkup = time.monotonic()
    for _ in ticks(math.inf, every=0.03):
        try:
            ads, failure = _advertised(managers), ""
        except QueryFailed as error:
            ads, failure = {}, str(error)
        missing = [
            (node, daemon) for node, daemon in awaited if not _has_joined(node, daemon, ads, nodes[node])
        ]
        if any(kind == "Negotiator" for kind, _ in ads):  # Of those under HAD, only one runs.
            missing = [(node, d) for node, d in missing if d != "NEGOTIATOR" or "HAD" not in node.daemons]
        now = time.monotonic()
        if len(missing) < len(awaited):
            last_progress = now
        elif now - max(last_progress, last_checkup) > CHECKUP_SECONDS:
            last_checkup = now
            in_parallel(CondorNode.check_daemons_started, {*managers, *(node for node, _ in missing)})
            refusals = "".join(map(_refusals, managers))
            electing = all("HAD" in node.daemons and daemon == "NEGOTIATOR" for node, daemon in missing)
            if refusals or now - last_progress > (ELECTION_SECONDS if electing else STALL_SECONDS):
                raise _not_joined(missing, refusals or failure)
        if not (awaited := missing):
            break
    in_parallel(CondorNode.check_daemons_started, nodes)


def _advertised(managers: Sequence[CondorNode]) -> dict[tuple[str, str], list[Ad]]:
    """The collectors' ads by their type and machine."""
    query = ("condor_status", "-any", "-attributes", "MyType,Name,Machine,CondorVersion,TotalSlots")
    once_each = {(ad["MyType"], ad.get("Name")): ad for node in managers for ad in ask_for_ads(node, *query)}
    ads: dict[tuple[str, str], list[Ad]] = {}
    for ad in once_each.values():
        ads.setdefault((ad["MyType"], ad.get("Machine", "").lower()), []).append(ad)
    return ads


def _has_joined(node: CondorNode, daemon: str, ads: Mapping[tuple[str, str], list[Ad]], version: str) -> bool:
    own = ads.get((AD_TYPES[daemon], node.machine.lower()))
    if not own or len(own) < own[0].get("TotalSlots", 1):
        return False
    node.version = own[0]["CondorVersion"].split()[1]
    check_reported(node.name, version, node.version)
    return True


def _refusals(manager: CondorNode) -> str:
    pattern = "PERMISSION DENIED.*UPDATE_|DC_AUTHENTICATE: required authentication.*failed"
    return manager.run(["grep", "-m3", "-E", pattern, manager.param("COLLECTOR_LOG")], check=False).stdout


def _not_joined(missing: Sequence[tuple[CondorNode, str]], collector_says: str) -> StartFailed:
    names = ", ".join(f"{daemon} on {node.name}" for node, daemon in missing[:10])
    node, daemon = missing[0]
    return StartFailed(
        f"The pool did not start. The collector has no ad from: {names}.\n{indent(collector_says, '  ')}\n"
        f"From the log of {daemon} on {node.name}:\n{node.last_words(node.param(f'{daemon}_LOG'))}"
    )
