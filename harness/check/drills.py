"""Stage 3: the drills that a site gets, as plain data."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import fault_injectors as faults
from containers.errors import Unsupported, unknown
from fault_injectors.credentials import PING
from harness.check.jobs import submitter
from harness.pools.node import PoolNode
from harness.pools.pool import Pool
from harness.sites.site import Site
from harness.sites.surroundings import execute_folders

AnyFault = faults.Fault | faults.OneShotFault
Faults = Callable[[Pool, PoolNode], list[AnyFault]]

HOLD, HEALTH = "hold-after-failed-starts", "check-node-health"


@dataclass(frozen=True)
class Drill:
    name: str
    meets: Literal["new jobs", "a running job", "an outage"]
    """New jobs arrive at the broken node; or it strikes a running job, briefly or for the `outage` time."""
    faults: Faults
    mitigation: str = ""


def victim_of(site: Site) -> str:
    """The first execute node, and by choice one with no other role."""
    return min(site.hosts_running("STARTD"), key=lambda host: len(site.config_of(host).roles))


def health_check_period(site: Site) -> int:
    """Pool seconds within which each of the victim's periodic checks has had its turn."""
    periods = [0]
    for setting in site.config_of(victim_of(site)).matching(r"STARTD_CRON_\w+_PERIOD"):
        if period := re.fullmatch(r"(\d+) *([smh]?)", setting.value.lower()):
            periods.append(int(period[1]) * {"m": 60, "h": 3600}.get(period[2], 1) + 30)
    return max(period for period in periods if period <= site.spec.check.outage + 30)


def drills_for(site: Site, chosen: tuple[str, ...] | None) -> list[Drill]:
    """The longest come first."""
    victim = victim_of(site)
    folders = list(dict.fromkeys(execute_folders(site.config_of(victim))))

    def on_execute(fault: Callable[[PoolNode, str], AnyFault]) -> Faults:
        return lambda _, node: [fault(node, folder) for folder in folders]

    daemons = dict.fromkeys(["STARTD", *(d for config in site.configs.values() for d in config.daemons)])
    first, *restarts = (_restart(site, daemon, victim) for daemon in daemons)
    drills = [
        first,
        Drill("partition", "an outage", _partition),
        Drill("dropped-socket", "a running job", _dropped_socket),
        Drill("missing-user", "new jobs", _missing_user, HOLD),
        Drill("unwritable-execute", "new jobs", on_execute(faults.UnwritableDirectory), HEALTH),
        Drill("full-execute", "new jobs", on_execute(faults.FullDisk), HEALTH),
        Drill("black-hole-node", "new jobs", lambda _, node: [faults.BrokenExec(node)], "retry-elsewhere"),
        Drill("revoked-credential", "an outage", _revoked_credential),
        *([Drill("controller-outage", "new jobs", _controller_outage, HOLD)] if site.spec.domain else []),
        *restarts,
    ]
    known = {drill.name: drill for drill in drills}
    for name in chosen or ():
        if name not in known:
            raise unknown("drill", name, known)
    return [drill for drill in drills if chosen is None or drill.name in chosen]


def _restart(site: Site, daemon: str, victim: str) -> Drill:
    """By choice on the access point, which holds the most state, or else where the job is."""
    hosts = site.hosts_running(daemon)
    preferred = [victim] if daemon == "STARTD" else [site.hosts_running("SCHEDD")[0], victim]
    host = next((name for name in preferred if name in hosts), hosts[0])
    program = site.config_of(host).value(daemon).rpartition("/")[2] or daemon

    def kill(pool: Pool, _: PoolNode) -> list[AnyFault]:
        if not pool[host].pids(program):
            raise Unsupported(f"no process on {host} is named {program}")
        return [faults.KilledDaemon(pool[host], program)]

    return Drill(f"restart-{daemon.lower().replace('_', '-')}", "a running job", kill)


def _apart(pool: Pool, node: PoolNode, other: str) -> PoolNode:
    if pool[other] is node:
        raise Unsupported(f"{node} is the only execute node, and has another role that this would hit")
    return pool[other]


def _missing_user(pool: Pool, node: PoolNode) -> list[AnyFault]:
    _apart(pool, node, "ap")
    return [faults.MissingPasswdEntry(node, submitter(pool))]


def _controller_outage(pool: Pool, node: PoolNode) -> list[AnyFault]:
    _apart(pool, node, "ap")
    if not node.member:
        raise Unsupported(f"{node} is no member of the domain")
    return [faults.DomainControllerOutage(pool["dc1"])]


def _dropped_socket(pool: Pool, node: PoolNode) -> list[AnyFault]:
    return [faults.DroppedSockets(_apart(pool, node, "ap"), peer=node)]


def _partition(pool: Pool, node: PoolNode) -> list[AnyFault]:
    _apart(pool, node, "ap")
    return [faults.Partition(node)]


def _revoked_credential(pool: Pool, node: PoolNode) -> list[AnyFault]:
    _apart(pool, node, "cm")
    # A pool that trusts its hosts by name may use a token when there is one, and do as well without.
    hidden = ["env", "_CONDOR_SEC_TOKEN_SYSTEM_DIRECTORY=/nowhere", "_CONDOR_SEC_TOKEN_DIRECTORY=/nowhere"]
    hidden += ["_CONDOR_SEC_PASSWORD_FILE=/nowhere", "_CONDOR_SEC_TOKEN_POOL_SIGNING_KEY_FILE=/nowhere"]
    hidden += ["_CONDOR_AUTH_SSL_CLIENT_KEYFILE=", "_CONDOR_AUTH_SSL_CLIENT_CERTFILE="]
    if node.succeeds([*hidden, *PING]):
        raise Unsupported(f"{node} needs no credential to join")
    only_token = node.credential_files == [node.token_path]
    return [(faults.RevokedToken if only_token else faults.LostCredentials)(node)]
