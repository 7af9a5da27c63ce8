"""Whether the pool refuses a host of its own network that has neither an allowed name nor a credential."""

import re
from collections.abc import Iterable, Iterator

from containers.errors import HarnessError
from containers.node import Node
from harness.check.findings import Finding
from harness.jobs.queue import ask_for_ads
from harness.pool.pool import Pool
from harness.sites.config import NodeConfig
from harness.sites.site import Site
from harness.spec.site import OUTSIDER

# The ways in that need no secret.
METHODS = {
    "NONE": "without authenticating",
    "ANONYMOUS": "through ANONYMOUS",
    "CLAIMTOBE": "through CLAIMTOBE",
    "SSL": "through SSL, with no certificate",
}
# By the type of the daemon's ad.
LEVELS = {
    "Collector": ("COLLECTOR", ("ADVERTISE_STARTD", "ADVERTISE_SCHEDD", "NEGOTIATOR", "ADMINISTRATOR")),
    "Scheduler": ("SCHEDD", ("WRITE", "DAEMON", "ADMINISTRATOR")),
    "Machine": ("STARTD", ("DAEMON", "ADMINISTRATOR")),
}
# The package's own policy gives WRITE to whoever completes a handshake. The schedd still wants a known user.
_HARMLESS = ("SSL", "WRITE")
_FALLS_BACK_TO = {"ADVERTISE_STARTD": "DAEMON", "ADVERTISE_SCHEDD": "DAEMON", "DAEMON": "WRITE"}


def intrusions(pool: Pool, site: Site) -> Iterator[Finding]:
    """Try each kind of daemon from the outsider, and give a finding for each right that it gets."""
    outsider, tried = pool[OUTSIDER], set()
    hosts = {pool[name].machine.lower(): name for name in site.spec.hosts}
    for ad in ask_for_ads(
        pool.managers[0], "condor_status", "-any", "-attributes", "MyType,Machine,MyAddress"
    ):
        if ad["MyType"] not in LEVELS or not (host := hosts.get(ad.get("Machine", "").lower())):
            continue
        config, (daemon, levels) = site.config_of(host), LEVELS[ad["MyType"]]
        if (config.kind, daemon) in tried:
            continue
        tried.add((config.kind, daemon))
        # Straight to the host, whatever broker or forwarder it names.
        port = int(re.findall(r":(\d+)", ad["MyAddress"])[0])
        socket = "".join(f"?{name}" for name in re.findall(r"[?&](sock=[\w.-]+)", ad["MyAddress"])[:1])
        answer = outsider.reach([pool[host].address], [port])
        if answer == {"refused"} and ad["MyAddress"].startswith("<127."):
            continue
        if answer != {"open"}:
            raise HarnessError(f"The outsider cannot reach {host}, so a refusal would prove nothing.")
        ping = ["condor_ping", "-table", "-address", f"<{pool[host].address}:{port}{socket}>"]
        claim = _trusted_identity(config, daemon)
        granted = {method: _granted(outsider, [method, claim, *ping], levels) for method in METHODS}
        for level in levels:
            if ways := [how for m, how in METHODS.items() if level in granted[m] and (m, level) != _HARMLESS]:
                knob = level
                while not config.value(f"ALLOW_{knob}", daemon) and knob in _FALLS_BACK_TO:
                    knob = _FALLS_BACK_TO[knob]
                yield Finding(
                    "outsider",
                    f"ALLOW_{knob}",
                    f"{outsider.hostname} has no credential, and gets in {ways[0]}.",
                    f"Narrow ALLOW_{knob} to your own identities or hosts, or require a secret.",
                    config.place(config.setting(f"ALLOW_{knob}", daemon)),
                    nodes=(config.kind,),
                )
    if not tried:
        raise HarnessError("The collector names no daemon for the outsider to try.")
    yield from untried(site.configs.values(), tried)


def untried(configs: Iterable[NodeConfig], tried: set[tuple[str, str]]) -> Iterator[Finding]:
    """`tried` holds (kind, daemon). One that the first manager does not list has refused nobody."""
    for config in configs:
        for daemon, _ in LEVELS.values():
            if daemon in config.daemons and (config.kind, daemon) not in tried:
                yield Finding(
                    "outsider-untried",
                    daemon,
                    f"The first manager's collector has no ad from this {daemon}, so it was not tried.",
                    "If it reports to another collector, check that pool with a pool.toml of its own.",
                    severity="warning",
                    nodes=(config.kind,),
                )


def _trusted_identity(config: NodeConfig, daemon: str) -> str:
    """Whom the outsider claims to be, where claiming is enough."""
    user, domain = re.findall(r"([^\s,@/]+)@([^\s,/]+)", f"{config.value('ALLOW_DAEMON', daemon)} *@*")[0]
    return f"{user.replace('*', 'condor')}@{domain.replace('*', config.value('UID_DOMAIN'))}"


def _granted(outsider: Node, attempt: list[str], levels: tuple[str, ...]) -> set[str]:
    result = outsider.run(["try-unauthorized", *attempt, *levels], check=False)
    rows = {row[0]: row for row in map(str.split, result.stdout.splitlines()) if row}
    if not set(levels) <= rows.keys():
        raise HarnessError(f"condor_ping gave the outsider no verdict:\n{result.stdout}{result.stderr}")
    return {level for level in levels if "ALLOW" in rows[level]}
