"""Where the container engine is, and how to connect to it."""

import os
import socket
from typing import Any

from docker import ContextAPI
from docker.errors import DockerException
from docker.utils import kwargs_from_env

DEFAULT_URL = "unix:///var/run/docker.sock"


def connection_settings(chosen_url: str) -> dict[str, Any]:
    """Give the URL and any TLS files: of the chosen engine, DOCKER_HOST, the context, or a usual socket."""
    if url := chosen_url or os.environ.get("DOCKER_HOST"):
        if url.startswith(("unix:", "ssh:")):  # Any TLS variables are meant for another engine.
            return {"base_url": url}
        return dict(kwargs_from_env({**os.environ, "DOCKER_HOST": url}))
    name = os.environ.get("DOCKER_CONTEXT")
    context = ContextAPI.get_context(name)
    if not context:
        raise DockerException(f"the current Docker context, {name or 'in config.json'}, does not exist")
    if context.Name != "default":
        return {"base_url": context.Host, "tls": context.TLSConfig}
    return {"base_url": next((f"unix://{path}" for path in usual_sockets() if _accepts(path)), DEFAULT_URL)}


def usual_sockets() -> list[str]:
    """List the sockets of Docker, rootless Docker, rootless Podman and Podman."""
    own = os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
    return [
        DEFAULT_URL.removeprefix("unix://"),
        f"{own}/docker.sock",
        f"{own}/podman/podman.sock",
        "/run/podman/podman.sock",
    ]


def _accepts(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(1)
        return connection.connect_ex(path) == 0
