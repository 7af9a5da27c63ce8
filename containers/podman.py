"""What only Podman's own API can do or tell. Everything else goes through its Docker-compatible one."""

from ipaddress import IPv4Network
from typing import Any

from docker.errors import create_api_error_from_http_exception
from requests import HTTPError

from containers.engine import USUAL_SUBORDINATE_IDS, engine, engine_errors, engine_facts
from containers.errors import HarnessError

OLDEST_MAJOR_VERSION = 4


def request(method: str, path: str, body: Any = None) -> Any:
    """Send a request to the libpod API. It fails in the same way as one of the Docker client's."""
    api = engine().api
    url = f"{api.base_url}/v{OLDEST_MAJOR_VERSION}.0.0/libpod/{path}"
    response = api.request(method, url, json=body, timeout=api.timeout)
    try:
        response.raise_for_status()
    except HTTPError as error:
        create_api_error_from_http_exception(error)
    return response.json()


def create_bridge(name: str, subnet: IPv4Network, mtu: int, labels: dict[str, str]) -> None:
    """Only an internal network with no DNS leaves the host without an address on it."""
    settings = {"driver": "bridge", "internal": True, "dns_enabled": False, "options": {"mtu": str(mtu)}}
    body = {"name": name, "subnets": [{"subnet": str(subnet)}], "labels": labels, **settings}
    if request("POST", "networks/create", body)["subnets"][0].get("gateway"):
        raise HarnessError(
            f"{engine_facts()} gives the host an address on a pool's network, within reach of daemons and "
            "jobs. Use a newer Podman, or Docker."
        )


def check_usable() -> None:
    """Raise if the engine is a Podman that could run no pool. A build would fail late, and obscurely."""
    facts = engine_facts()
    if not facts.is_podman:
        return
    if facts.major_version < OLDEST_MAJOR_VERSION:
        raise HarnessError(f"{facts} cannot isolate a pool. Use Podman {OLDEST_MAJOR_VERSION} or newer.")
    if facts.is_rootless:
        with engine_errors("describe itself"):
            maps = request("GET", "info")["host"]["idMappings"]
        count = min(sum(part["size"] for part in maps[kind] or ()) for kind in ("uidmap", "gidmap"))
        if count < USUAL_SUBORDINATE_IDS:
            raise HarnessError(
                f"The account of {facts} has {max(count - 1, 0)} subordinate ids, and nodes need "
                f"{USUAL_SUBORDINATE_IDS}. Give it that many in /etc/subuid and /etc/subgid, and run "
                "`podman system migrate`."
            )
