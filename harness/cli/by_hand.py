"""`condor-chaos up` and `shell`: a pool to look at by hand."""

import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from containers.concurrency import STOP_SIGNALS
from containers.engine import engine_facts, engine_url, shared_folder
from containers.errors import HarnessError, InvalidInput, unknown
from containers.node import SCRIPTS
from containers.ownership import is_held
from harness.pool.pool import Pool
from harness.spec.roles import USUAL_NAMES


def keep_up(pool_file: Path | None, version: str | None) -> None:
    """Start a pool, and keep it until a signal comes. It is not judged."""
    if not pool_file and Path("pool.toml").exists():
        pool_file = Path("pool.toml")
    chosen: dict[str, Any] = {"htcondor": version} if version else {}
    pool = Pool.from_file(pool_file, **chosen) if pool_file else Pool(**chosen)
    note = shared_folder("up") / f"{os.getpid()}.json"
    for number in STOP_SIGNALS:
        signal.signal(number, _stop_once)
    try:
        with suppress(KeyboardInterrupt), FileLock(note.with_suffix(".lock")):
            pool.start()
            containers = {
                USUAL_NAMES["manager"]: pool.managers[0],
                USUAL_NAMES["submit"]: pool.access_points[0],
            }
            names = {name: node.container_name for name, node in containers.items()}
            names |= {node.name: node.container_name for node in pool.nodes}
            note.write_text(json.dumps({"folder": os.getcwd(), "containers": names}))
            for node in pool.nodes:
                daemons = " ".join(getattr(node, "daemons", ()))
                print(f"{node.name:14} {node.hostname:32} {node.address:16} {daemons}")
            example = f"condor-chaos shell --user {pool.spec.users[0]} {pool.access_points[0]}"
            print(f"Up until Ctrl-C. In another terminal: {example}", flush=True)
            while True:
                pool.watch(3600)
    finally:
        note.unlink(missing_ok=True)
        pool.remove()
    print("The pool is gone.")


def _stop_once(*_: object) -> None:
    """A second signal often follows at once, as from `timeout`, and must not end the clean-up."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def join(node: str, command: list[str], user: str, owner: int | None) -> None:
    """Become a shell, or the command, on a node of the pool that `up` keeps."""
    containers = _chosen_pool(owner)["containers"]
    if node not in containers:
        raise unknown("node", node, containers)
    # The control channel belongs to `up`, and the engine's own client already knows terminals.
    name, url_option = ("podman", "--url") if engine_facts().is_podman else ("docker", "--host")
    if not (client := shutil.which(name)):
        raise HarnessError(f"shell needs the `{name}` command. Install that client.")
    options = ["--interactive", *(["--tty"] if sys.stdin.isatty() and sys.stdout.isatty() else [])]
    inside = [f"{SCRIPTS}/as-user", user, f"{SCRIPTS}/on-clock", *(command or ["bash"])]
    os.execv(client, [client, f"{url_option}={engine_url()}", "exec", *options, containers[node], *inside])


def _chosen_pool(owner: int | None) -> dict[str, Any]:
    notes = (note for note in shared_folder("up").glob("*.json") if is_held(note.with_suffix(".lock")))
    live: dict[str, dict[str, Any]] = {note.stem: json.loads(note.read_text()) for note in notes}
    if not live:
        raise InvalidInput("No pool is up. Start one in another terminal with `condor-chaos up`.")
    if owner:
        if str(owner) not in live:
            raise unknown("pool", str(owner), live)
        return live[str(owner)]
    near = [pool for pool in live.values() if pool["folder"] == os.getcwd()] or list(live.values())
    if len(near) > 1:
        choices = ", ".join(f"--pool {pid} (in {pool['folder']})" for pid, pool in live.items())
        raise InvalidInput(f"Several pools are up. Choose with {choices}.")
    return near[0]
