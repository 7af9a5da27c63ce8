"""Who owns a container, network or shared disk, and sweeping what dead owners left.

Running containers end with their owner by themselves. A kill can still leave a network, an empty shared
disk, or a container that was created and never started.
"""

import atexit
import functools
import threading
import uuid
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from docker.errors import APIError
from filelock import FileLock, Timeout

from containers.engine import engine, engine_errors, shared_folder

OWNER_LABEL = "condor-chaos.owner"

# For owners on another machine or account, whose lock is out of sight. No pool is this slow to start.
GRACE = timedelta(minutes=5)

_first_use = threading.Lock()


def owner_labels() -> dict[str, str]:
    """Return the labels for whatever this process creates. The first call also sweeps."""
    with _first_use:
        return {OWNER_LABEL: _become_owner()}


@functools.cache
def _become_owner() -> str:
    sweep()
    owner = uuid.uuid4().hex
    lock = FileLock(_lock_file(owner), thread_local=False)
    lock.acquire()
    atexit.register(lock.release)
    return owner


def sweep() -> None:
    """Remove the containers, networks and shared disks whose owners are dead."""
    api, ours = engine().api, {"label": OWNER_LABEL}
    # Judged before listing: an owner that is dead now can have made nothing that the lists miss.
    alive = {path.stem: is_held(path) for path in shared_folder("owners").glob("*.lock")}
    with engine_errors("list what earlier runs left"):
        now = datetime.fromisoformat(engine().info()["SystemTime"])
        networks = api.networks(filters=ours)
        disks = api.volumes(filters=ours)["Volumes"] or []
        containers = api.containers(all=True, filters=ours)
        running = {box["Labels"][OWNER_LABEL] for box in containers if box["State"] in ("running", "paused")}

        def abandoned(labels: dict[str, str], created: float) -> bool:
            owner = labels[OWNER_LABEL]
            if owner in alive:
                return not alive[owner]
            return owner not in running and now.timestamp() - created > GRACE.total_seconds()

        # An APIError here means that another run is sweeping the same thing.
        for box in containers:
            if abandoned(box["Labels"], box["Created"]):
                with suppress(APIError):
                    api.remove_container(box["Id"], force=True, v=True)
        for network in networks:
            if abandoned(network["Labels"], datetime.fromisoformat(network["Created"]).timestamp()):
                with suppress(APIError):
                    api.remove_network(network["Id"])
        for disk in disks:
            if abandoned(disk["Labels"], datetime.fromisoformat(disk["CreatedAt"]).timestamp()):
                with suppress(APIError):
                    api.remove_volume(disk["Name"])
    for owner, is_alive in alive.items():
        if not is_alive:
            _lock_file(owner).unlink(missing_ok=True)


def _lock_file(owner: str) -> Path:
    return shared_folder("owners") / f"{owner}.lock"


def is_held(path: Path) -> bool:
    """Tell whether a live process holds the lock file."""
    try:
        with FileLock(path, blocking=False):
            return False
    except Timeout:
        return True
