"""Lint rules about whether the nodes make a pool."""

import re
from collections.abc import Iterator

from harness.check.findings import Finding
from harness.sites.addresses import collector_hosts
from harness.sites.config import NodeConfig
from harness.sites.site import Site

_ROLE_OF = {
    "COLLECTOR": "CentralManager",
    "NEGOTIATOR": "CentralManager",
    "SCHEDD": "Submit",
    "STARTD": "Execute",
}


def missing_roles(site: Site) -> Iterator[Finding]:
    """Find the daemons that a pool needs and no node runs."""
    for daemon, role in _ROLE_OF.items():
        if not site.hosts_running(daemon):
            remedy = f"Add the node that has it to pool.toml, or `use ROLE: {role}` to a node's config."
            yield Finding(
                "missing-role", daemon, f"No node's DAEMON_LIST has {daemon}.", remedy, blocking=True
            )


def unknown_collectors(site: Site) -> Iterator[Finding]:
    """Find nodes that look for their collector on a host that runs none."""
    managers = site.hosts_running("COLLECTOR")
    if not managers:
        return
    names = {name.lower() for host in managers for name in site.spec.hosts[host].hostnames}
    names |= {str(address) for host, address in site.addressing.addresses.items() if host in managers}
    for kind, config in site.configs.items():
        own = {"localhost", "127.0.0.1", config.value("IP_ADDRESS")} if "manager" in config.roles else set()
        named = collector_hosts(config)
        unknown = [host for host in named if host.lower() not in names | own]
        if unknown or not named:
            blamed = [
                s for s in config.matching("COLLECTOR_HOST|CONDOR_HOST") if "$(CONDOR_HOST)" not in s.raw
            ]
            actual = ", ".join(site.spec.hosts[host].hostnames[0] for host in managers)
            yield Finding(
                "unknown-collector",
                kind,
                f"The node looks for its collector on {', '.join(unknown) or 'no host'}, and the "
                f"collector runs on {actual}.",
                "Correct CONDOR_HOST, or add that to the manager's `aliases` or `address` in pool.toml.",
                config.place(blamed[0]) if blamed else None,
                "error" if unknown == named else "warning",
                blocking=unknown == named,
                nodes=(kind,),
            )


def no_authorization(config: NodeConfig) -> Iterator[Finding]:
    """Warn if the config authorizes nobody to write to the node's daemons."""
    defined = (name for name, setting in config.survey["views"]["MASTER"].items() if setting["value"])
    if not any(re.search(r"\bALLOW_(WRITE|DAEMON|ADVERTISE)", name) for name in defined):
        yield Finding(
            "no-authorization",
            config.kind,
            "Neither ALLOW_WRITE nor ALLOW_DAEMON is set, so the node's daemons refuse everyone.",
            "If the host relies on the package's security file in config.d, set keep_packaged = true.",
            severity="warning",
        )
