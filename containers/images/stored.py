"""Looking into an image that the engine has, without making a node of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from docker.errors import ImageNotFound
from docker.models.containers import Container

from containers.engine import REQUEST_TIMEOUT, engine, engine_errors
from containers.errors import HarnessError, InvalidInput
from containers.ownership import owner_labels


def image_id(name: str) -> str:
    """Return the ID of the named image, or raise InvalidInput if the engine lacks it."""
    with engine_errors(f"look up the image {name}"):
        try:
            return str(engine().images.get(name).id)
        except ImageNotFound:
            raise InvalidInput(f"The engine has no image {name}. Build, load or pull it first.") from None


def read_folder(image: str, path: str) -> bytes:
    """Return a folder of the image as a tar archive, whose top entry is that folder."""
    with engine_errors(f"read {path} from {image}"), _container(image, ["true"]) as container:
        return b"".join(container.get_archive(path)[0])


def run_script(image: str, script: str) -> str:
    """Run a shell script in the image, as root with no network, and return its output."""
    # HTCondor's tools stall where the host's own name does not resolve.
    settings = {"user": "root", "hostname": "localhost", "log_config": {"Type": "json-file"}}
    with (
        engine_errors(f"run sh in {image}"),
        _container(image, ["sh", "-c", script], **settings) as container,
    ):
        container.start()
        if container.wait(timeout=REQUEST_TIMEOUT)["StatusCode"]:
            raise HarnessError(f"A script failed in {image}: {container.logs().decode(errors='replace')}")
        return container.logs(stderr=False).decode(errors="replace")


@contextmanager
def _container(image: str, command: list[str], **settings: Any) -> Iterator[Container]:
    container = engine().containers.create(
        image,
        entrypoint=command,
        labels=owner_labels(),
        network_mode="none",
        use_config_proxy=False,
        **settings,
    )
    try:
        yield container
    finally:
        container.remove(force=True, v=True)
