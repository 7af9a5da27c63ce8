"""The connection to the container engine, which is Docker or Podman."""

import functools
import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import docker
import paramiko
import platformdirs
import requests
from docker.constants import MINIMUM_DOCKER_API_VERSION
from docker.errors import APIError, DockerException

from containers.engine_address import connection_settings
from containers.errors import HarnessError

CONNECT_TIMEOUT = 5
REQUEST_TIMEOUT = 120
# What an account on a Linux host usually gets. Images need them all, since `nobody` is 65534.
USUAL_SUBORDINATE_IDS = 65_536

_DISCONNECTIONS = (requests.ConnectionError, paramiko.SSHException, EOFError)
_FAILURES = (DockerException, OSError, *_DISCONNECTIONS)
_chosen_url = ""


@dataclass(frozen=True)
class EngineFacts:
    """What the engine says of itself."""

    is_podman: bool
    is_rootless: bool
    remaps_users: bool
    """Whether root in a container is another user on the host. That holds for every rootless engine."""
    version: str
    kernel: str
    cores: int

    def __str__(self) -> str:
        product = "Podman" if self.is_podman else "Docker"
        return f"{'rootless ' if self.is_rootless else ''}{product} {self.version}"

    @property
    def major_version(self) -> int:
        """The first number of the version."""
        return int(self.version.partition(".")[0])


def choose_engine(url: str) -> None:
    """Choose this process's engine, before its first pool. An empty URL stands for the usual engine."""
    global _chosen_url
    _chosen_url = url
    for remembered in (_settings, engine, engine_facts):
        remembered.cache_clear()


@functools.cache
def _settings() -> dict[str, Any]:
    try:
        return connection_settings(_chosen_url)
    except Exception as error:  # For a damaged context, the client raises no narrower kind.
        raise HarnessError(f"The settings for the engine cannot be used: {error}") from None


def engine_url() -> str:
    """Return the URL of the engine."""
    return str(_settings()["base_url"])


def engine_key() -> str:
    """Return a short name for the engine that is safe in a file name."""
    return hashlib.sha256(engine_url().encode()).hexdigest()[:12]


def new_client(api_version: str, timeout: int = REQUEST_TIMEOUT) -> docker.DockerClient:
    """Make a connection of its own to the engine."""
    client = docker.DockerClient(version=api_version, timeout=timeout, **_settings())
    # Proxies and CA bundles in the environment are meant for the web, and would break the connection.
    client.api.trust_env = False
    return client


@functools.cache
def engine() -> docker.DockerClient:
    """Connect to the engine on first use, and return the shared client."""
    try:
        with closing(new_client(MINIMUM_DOCKER_API_VERSION, CONNECT_TIMEOUT)) as first:
            return new_client(first.version(api_version=False)["ApiVersion"])
    except requests.exceptions.SSLError as error:
        raise HarnessError(
            f"TLS with the engine at {engine_url()} failed: {_root_cause(error)}. "
            "Check the certificates in DOCKER_CERT_PATH or the Docker context, and the engine's name in them."
        ) from None
    except (ValueError, *_FAILURES) as error:
        raise HarnessError(
            f"No container engine answers at {engine_url()}: {_root_cause(error)}. Start Docker, or Podman's "
            "socket with `systemctl --user start podman.socket`, and check that this user may use it. "
            "DOCKER_HOST names another engine."
        ) from None


@functools.cache
def engine_facts() -> EngineFacts:
    """Ask the engine what it is."""
    with engine_errors("describe itself"):
        info, parts = engine().info(), engine().version().get("Components") or ()
    options = info.get("SecurityOptions") or ()
    return EngineFacts(
        is_podman=any("Podman" in part["Name"] for part in parts),
        is_rootless="name=rootless" in options,
        remaps_users="name=rootless" in options or "name=userns" in options,
        version=info["ServerVersion"],
        kernel=info["KernelVersion"],
        cores=info["NCPU"],
    )


def engine_cores() -> int:
    """Return the number of cores on the engine's host."""
    return engine_facts().cores


def engine_summary() -> str:
    """Describe the engine, its kernel and its cores in one line."""
    facts = engine_facts()
    return f"{facts} at {engine_url()}, kernel {facts.kernel}, {facts.cores} cores"


@contextmanager
def engine_errors(task: str) -> Iterator[None]:
    """Turn whatever the Docker client raises into a HarnessError in the engine's own words."""
    try:
        yield
    except _DISCONNECTIONS as error:
        raise HarnessError(
            f"The engine at {engine_url()} has stopped answering: {_root_cause(error)}"
        ) from None
    except _FAILURES as error:
        reason = error.explanation if isinstance(error, APIError) else _root_cause(error)
        raise HarnessError(f"The engine could not {task}: {reason}") from None


def shared_folder(name: str) -> Path:
    """Return a folder that all of this user's runs and workers on this engine see."""
    folder = platformdirs.user_cache_path("condor-chaos") / engine_key() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _root_cause(error: BaseException) -> str:
    # A HarnessError further down is an earlier failure, which was being cleaned up after.
    cause = error.__cause__ or error.__context__
    if cause and not isinstance(cause, HarnessError):
        return _root_cause(cause)
    return str(error) or type(error).__name__
