"""The connection to the Docker engine."""

import functools
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import docker
import paramiko
import platformdirs
import requests
from docker.errors import APIError, DockerException
from testcontainers.core.docker_client import DockerClient, get_docker_host

from containers.errors import HarnessError

CONNECT_TIMEOUT = 5
REQUEST_TIMEOUT = 120


_DISCONNECTIONS = (requests.ConnectionError, paramiko.SSHException, EOFError)
_FAILURES = (DockerException, OSError, *_DISCONNECTIONS)
_chosen_url = ""


def choose_engine(url: str) -> None:
    """Choose this process's engine, before its first pool. An empty URL stands for the usual engine."""
    global _chosen_url
    _chosen_url = url
    engine.cache_clear()


def engine_url() -> str | None:
    """Return the URL of the chosen or configured engine, or None for the default socket."""
    return _chosen_url or get_docker_host()


def engine_key() -> str:
    """Return a short name for the engine that is safe in a file name."""
    return hashlib.sha256(str(engine_url()).encode()).hexdigest()[:12]


def client_settings() -> dict[str, Any]:
    """Return the arguments with which testcontainers connects to the engine."""
    environment = dict(os.environ)
    if url := engine_url():
        environment["DOCKER_HOST"] = url
    # Its own SSH transport cannot do the partial reads of a stream.
    return {"use_ssh_client": False, "environment": environment}


@functools.cache
def engine() -> docker.DockerClient:
    """Connect to the engine on first use, and return the shared client."""
    try:
        client: docker.DockerClient = DockerClient(timeout=CONNECT_TIMEOUT, **client_settings()).client
        version = client.version()
    except _FAILURES as error:
        raise HarnessError(
            f"No Docker engine answers at {_engine_address()}: {_root_cause(error)}. "
            "Start Docker, check that this user may use its socket, or name another engine."
        ) from None
    _refuse_podman(version)
    client.api.timeout = REQUEST_TIMEOUT
    return client


def _refuse_podman(version: dict[str, Any]) -> None:
    """Refuse Podman, since pools do start on it and nothing else would show that they are not isolated."""
    if any("Podman" in component["Name"] for component in version.get("Components") or ()):
        raise HarnessError(
            f"The engine at {_engine_address()} is Podman {version['Version']}, which "
            "cannot isolate a pool: it ignores the bridge option inhibit_ipv4, so the host gets an address "
            "on the pool's network, within reach of daemons and jobs. Name a Docker engine in DOCKER_HOST."
        )


@functools.cache
def engine_cores() -> int:
    """Return the number of cores on the engine's host."""
    with engine_errors("describe itself"):
        return int(engine().info()["NCPU"])


def engine_summary() -> str:
    """Describe the engine's version, kernel and cores in one line."""
    with engine_errors("describe itself"):
        info = engine().info()
    return f"Docker {info['ServerVersion']}, kernel {info['KernelVersion']}, {info['NCPU']} cores"


@contextmanager
def engine_errors(task: str) -> Iterator[None]:
    """Turn whatever the Docker client raises into a HarnessError in the engine's own words."""
    try:
        yield
    except _DISCONNECTIONS as error:
        raise HarnessError(
            f"The Docker engine at {_engine_address()} has stopped answering: {_root_cause(error)}"
        ) from None
    except _FAILURES as error:
        reason = error.explanation if isinstance(error, APIError) else _root_cause(error)
        raise HarnessError(f"The Docker engine could not {task}: {reason}") from None


def shared_folder(name: str) -> Path:
    """Return a folder that all of this user's runs and workers on this engine see."""
    folder = platformdirs.user_cache_path("condor-chaos") / engine_key() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _engine_address() -> str:
    return engine_url() or "the default socket"


def _root_cause(error: BaseException) -> str:
    # A HarnessError further down is an earlier failure, which was being cleaned up after.
    cause = error.__cause__ or error.__context__
    if cause and not isinstance(cause, HarnessError):
        return _root_cause(cause)
    return str(error) or type(error).__name__
