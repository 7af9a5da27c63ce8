"""The roles of hosts, and what a default pool calls the hosts that have them."""

import re

# Each role, and the daemon that makes it.
ROLES = {"manager": "COLLECTOR", "submit": "SCHEDD", "execute": "STARTD"}
USUAL_NAMES = {"manager": "cm", "submit": "ap", "execute": "ep"}


def usual_roles(execute: int) -> dict[str, str]:
    """Give the role of each host of a default pool, by its name."""
    return {"cm": "manager", "ap": "submit", **{f"ep{n + 1}": "execute" for n in range(execute)}}


def meaning_of(usual_name: str) -> tuple[str, int] | None:
    """Give the role and index that a default pool's name stands for, as ("execute", 1) for "ep2"."""
    if numbered := re.fullmatch(r"ep([1-9]\d*)", usual_name):
        return "execute", int(numbered[1]) - 1
    return {"cm": ("manager", 0), "ap": ("submit", 0)}.get(usual_name)


def usual_first(role: str, hosts: list[str]) -> list[str]:
    """Order a role's hosts so that one with the role's usual name is the one to use by default."""
    return sorted(hosts, key=lambda host: host != USUAL_NAMES[role])
