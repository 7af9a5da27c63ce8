"""The host plans of a pool that is no site."""

import secrets
from collections.abc import Mapping
from dataclasses import replace

from containers.archive import File
from containers.condor.node import SIGNING_KEY
from containers.network import DOMAIN
from containers.shipped import shipped_config
from harness.spec.host_plan import HostPlan, condor_plan, with_servers
from harness.spec.pool import PoolSpec

DAEMONS = {"manager": "COLLECTOR NEGOTIATOR", "submit": "SCHEDD", "execute": "STARTD"}
CREDENTIAL_DAEMONS = {"manager": "", "submit": "CREDD CREDMON_KRB", "execute": "CREDMON_KRB"}


def default_plans(spec: PoolSpec, images: Mapping[str, str]) -> list[HostPlan]:
    """Plan a manager, an access point and the execute nodes, with a new signing key."""
    signing_key, plans = File(secrets.token_hex(32).encode(), 0o600), []
    for name, role in spec.roles.items():
        plan = condor_plan(spec, name, images[name], [role])
        config = {"10-pool": shipped_config("pool"), "11-role": f"DAEMON_LIST = MASTER {DAEMONS[role]}"}
        if spec.timers == "quick":
            config["12-quick-timers"] = shipped_config("quick-timers")
        if spec.domain:
            config["11-role"] += f" {CREDENTIAL_DAEMONS[role]}"
            config["13-domain"] = shipped_config("domain")
        if plan.has_cgroups:
            config["15-cgroups"] = "BASE_CGROUP = htcondor"
        plans.append(
            replace(
                plan,
                config=config | dict(plan.config),
                # The schedd needs the key to issue users' tokens, and to check the negotiator's.
                secrets={} if role == "execute" else {SIGNING_KEY: signing_key},
                token_identity=f"condor@{DOMAIN}",
                stores_tickets=bool(spec.domain),
                ticket_holders=spec.users if role == "submit" and plan.joins_domain else (),
            )
        )
    return with_servers(spec, images, plans)
