"""The connection to the Docker engine."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import docker
import platformdirs
from docker.errors import APIError, DockerException
from testcontainers.core.docker_client import DockerClient, get_docker_host

from containers.errors import HarnessError

CONNECT_TIMEOUT = 5
REQUEST_TIMEOUT = 120


@functools.cache
def engine() -> docker.DockerClient:
    try:
        client: docker.DockerClient = DockerClient(timeout=CONNECT_TIMEOUT, max_pool_size=32).client
    except (DockerException, OSError) as error:
        raise HarnessError(
            f"No Docker engine answers at {get_docker_host() or 'the default socket'}: {_root_cause(error)}. "
            "Start Docker, check that this user may use its socket, or set DOCKER_HOST."
        ) from None
    client.api.timeout = REQUEST_TIMEOUT
    return client


def engine_summary() -> str:
    with engine_errors("describe itself"):
        info = engine().info()
    return f"Docker {info['ServerVersion']}, kernel {info['KernelVersion']}, {info['NCPU']} cores"


@contextmanager
def engine_errors(task: str) -> Iterator[None]:
    """Turn whatever the Docker client raises into a HarnessError in the engine's own words."""
    try:
        yield
    except (DockerException, OSError) as error:
        reason = error.explanation if isinstance(error, APIError) else _root_cause(error)
        raise HarnessError(f"The Docker engine could not {task}: {reason}") from None


def shared_folder(name: str) -> Path:
    """A folder that all of this user's runs and workers see."""
    folder = platformdirs.user_cache_path("condor-chaos") / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
