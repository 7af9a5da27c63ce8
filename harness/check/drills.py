"""Stage 3: the drills that a site gets, as plain data."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import fault_injectors as faults
from containers.errors import unknown
from fault_injectors.credentials import ping
from harness.pool.node import PoolNode
from harness.pool.pool import Pool
from harness.sites.site import Site
from harness.sites.surroundings import execute_folders

AnyFault = faults.Fault | faults.OneShotFault
Faults = Callable[[Pool, PoolNode], list[AnyFault]]

HOLD, HEALTH = "hold-after-failed-starts", "check-node-health"


class NotApplicable(Exception):
    """The site has nothing that this drill could hit."""


@dataclass(frozen=True)
class Drill:
    """A fault, and how the jobs meet it."""

    name: str
    meets: Literal["new jobs", "a running job", "an outage"]
    """New jobs arrive at the broken node; or it strikes a running job, briefly or for the `outage` time."""
    faults: Faults
    mitigation: str = ""
    victim: str = ""
    """The execute node that the jobs go to."""


def health_check_period(site: Site, host: str) -> int:
    """Give the pool seconds within which each of the host's periodic checks has had its turn."""
    periods = [0]
    for setting in site.config_of(host).matching(r"STARTD_CRON_\w+_PERIOD"):
        if period := re.fullmatch(r"(\d+) *([smh]?)", setting.value.lower()):
            periods.append(int(period[1]) * {"m": 60, "h": 3600}.get(period[2], 1) + 30)
    return max(period for period in periods if period <= site.spec.check.outage + 30)


def drills_for(site: Site, chosen: tuple[str, ...] | None) -> list[Drill]:
    """List the drills, the longest first. Those that break a node run once for each kind of execute node."""
    busy = (site.access_point, *site.hosts_running("COLLECTOR"))
    victim, *others = site.one_of_each_kind(sorted(site.hosts_running("STARTD"), key=busy.count))
    # A tree of forty collectors is one drill.
    programs = {_program(site, d): d for config in site.configs.values() for d in reversed(config.daemons)}
    daemons = ["STARTD", *sorted(programs.values())]
    if site.config_of(site.access_point).value("USE_SHARED_PORT").lower() == "true":
        daemons.append("SHARED_PORT")
    first, *restarts = (_restart(site, daemon) for daemon in dict.fromkeys(daemons))
    drills = [
        first,
        Drill("partition", "an outage", _partition),
        Drill("dropped-socket", "a running job", _dropped_socket),
        *_broken_node(site, victim),
        Drill("revoked-credential", "an outage", _revoked_credential),
        *restarts,
    ]
    drills = [replace(drill, victim=victim) for drill in drills]
    for host in others:
        kind = site.spec.hosts[host].kind
        drills += [replace(d, name=f"{d.name}@{kind}", victim=host) for d in _broken_node(site, host)]
    for name in chosen or ():
        if name not in (known := [drill.name for drill in drills]):
            raise unknown("drill", name, known)
    return [d for d in drills if chosen is None or {d.name, d.name.partition("@")[0]}.intersection(chosen)]


def _broken_node(site: Site, host: str) -> list[Drill]:
    folders = dict.fromkeys(execute_folders(site.config_of(host)))

    def on_execute(fault: Callable[[PoolNode, str], AnyFault]) -> Faults:
        return lambda _, node: [fault(node, folder) for folder in folders]

    return [
        Drill("missing-user", "new jobs", _missing_user, HOLD),
        Drill("unwritable-execute", "new jobs", on_execute(faults.UnwritableDirectory), HEALTH),
        Drill("full-execute", "new jobs", on_execute(faults.FullDisk), HEALTH),
        Drill("black-hole-node", "new jobs", lambda _, node: [faults.BrokenExec(node)], "retry-elsewhere"),
        *([Drill("controller-outage", "new jobs", _controller_outage, HOLD)] if site.spec.domain else []),
    ]


def _program(site: Site, daemon: str) -> str:
    host = next(iter(site.hosts_running(daemon)), site.access_point)
    return site.config_of(host).value(daemon).rpartition("/")[2] or daemon


def _restart(site: Site, daemon: str) -> Drill:
    program = _program(site, daemon)

    def kill(pool: Pool, victim: PoolNode) -> list[AnyFault]:
        """By choice on the access point, which holds the most state, or else where the job is."""
        preferred = [victim] if daemon == "STARTD" else [pool[site.access_point], victim]
        for node in [*preferred, *(pool[host] for host in site.hosts_running(daemon))]:
            if node.pids(program):
                return [faults.KilledDaemon(node, program)]
        raise NotApplicable(f"no process is named {program}")

    return Drill(f"restart-{daemon.lower().replace('_', '-')}", "a running job", kill)


def _require_apart(node: PoolNode, other: PoolNode) -> None:
    if other is node:
        raise NotApplicable(f"{node} has another role, which this would hit too")


def _missing_user(pool: Pool, node: PoolNode) -> list[AnyFault]:
    _require_apart(node, pool.access_points[0])
    return [faults.MissingPasswdEntry(node, pool.spec.submitter)]


def _controller_outage(pool: Pool, node: PoolNode) -> list[AnyFault]:
    _require_apart(node, pool.access_points[0])
    if not node.member:
        raise NotApplicable(f"{node} is no member of the domain")
    return [faults.DomainControllerOutage(pool["dc1"])]


def _dropped_socket(pool: Pool, node: PoolNode) -> list[AnyFault]:
    _require_apart(node, pool.access_points[0])
    return [faults.DroppedSockets(pool.access_points[0], peer=node)]


def _partition(pool: Pool, node: PoolNode) -> list[AnyFault]:
    _require_apart(node, pool.access_points[0])
    return [faults.Partition(node)]


def _revoked_credential(pool: Pool, node: PoolNode) -> list[AnyFault]:
    _require_apart(node, pool.managers[0])
    # A pool that trusts its hosts by name may use a token when there is one, and do as well without.
    hidden = ["env", "_CONDOR_SEC_TOKEN_SYSTEM_DIRECTORY=/nowhere", "_CONDOR_SEC_TOKEN_DIRECTORY=/nowhere"]
    hidden += ["_CONDOR_SEC_PASSWORD_FILE=/nowhere", "_CONDOR_SEC_TOKEN_POOL_SIGNING_KEY_FILE=/nowhere"]
    hidden += ["_CONDOR_AUTH_SSL_CLIENT_KEYFILE=", "_CONDOR_AUTH_SSL_CLIENT_CERTFILE="]
    if node.succeeds([*hidden, *ping(node)]):
        raise NotApplicable(f"{node} needs no credential to join")
    only_token = node.credential_files == [node.token_path]
    return [(faults.RevokedToken if only_token else faults.LostCredentials)(node)]
