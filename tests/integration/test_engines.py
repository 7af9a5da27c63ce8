"""A second engine, reached through an sshd on loopback. The test starts and stops both."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import docker
import pytest

from containers.concurrency import ticks
from containers.engine import engine, engine_url
from containers.images.build import ensure_image
from containers.images.catalog import htcondor_recipe
from harness import Unsupported

NOTE_THE_ENGINE = """
import pathlib, pytest
from containers.archive import File
from containers.engine import engine
from containers.images.build import ensure_image
from containers.images.catalog import Recipe, htcondor_recipe

def test_it(pool, worker_id):
    pool.submit(executable="/bin/true").expect_completed()
    pathlib.Path(worker_id).write_text(engine().info()["DockerRootDir"])
    assert engine().containers.get(pool["cm"].container_name)
    if worker_id == "gw1":  # An image that only this engine needs is built on it.
        recipe = Recipe("trial", "trixie", htcondor_recipe("23.9"))
        vars(recipe)["files"] = {"Dockerfile": File(b"ARG PARENT\\nFROM $PARENT\\nRUN true\\n")}
        ensure_image(recipe)
"""


def serve(stack, folder, *command):
    log = stack.enter_context((folder / "servers.log").open("a"))
    process = subprocess.Popen(command, stdout=log, stderr=log)
    stack.callback(process.wait, 60)
    stack.callback(process.terminate)
    return process


def start_engine(stack, folder):
    """In namespaces of its own, so that it cannot touch the first engine's bridges, rules or mounts."""
    (folder / "daemon.json").write_text("{}")
    places = [f"--{option}={folder / option}" for option in ("data-root", "exec-root", "pidfile")]
    settings = [f"--config-file={folder}/daemon.json", f"--storage-driver={engine().info()['Driver']}"]
    names = [
        "--containerd-namespace=condor-chaos-test",
        "--containerd-plugins-namespace=condor-chaos-test-plugins",
    ]
    url = f"unix://{folder}/socket"
    daemon = serve(
        stack, folder, "unshare", "--net", "--mount", "dockerd", f"--host={url}", *places, *settings, *names
    )
    assert any((folder / "socket").exists() for _ in ticks(60)), (folder / "servers.log").read_text()
    return daemon, docker.DockerClient(url, timeout=300)


def start_sshd(stack, folder):
    """Returns the URL, for a client whose home is the folder."""
    keys = folder / ".ssh"
    keys.mkdir()
    for name in ("host_key", "id_ed25519"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (keys / "known_hosts").write_text(f"[127.0.0.1]:{port} {(keys / 'host_key.pub').read_text()}")
    Path("/run/sshd").mkdir(exist_ok=True)
    options = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": keys / "host_key",
        "AuthorizedKeysFile": keys / "id_ed25519.pub",
        "StrictModes": "no",
        "PidFile": "none",
        "UsePAM": "yes",
        "ForceCommand": f"{shutil.which('docker')} --host unix://{folder}/socket system dial-stdio",
    }
    serve(
        stack,
        folder,
        shutil.which("sshd"),
        "-De",
        "-f",
        os.devnull,
        *(f"-o{k}={v}" for k, v in options.items()),
    )
    assert any("listening" in (folder / "servers.log").read_text().partition("Server ")[2] for _ in ticks(30))
    return f"ssh://root@127.0.0.1:{port}"


@dataclass
class SecondEngine:
    client: docker.DockerClient
    ssh_url: str
    folder: Path
    daemon: subprocess.Popen
    stack: ExitStack

    def restart(self):
        self.daemon, _ = start_engine(self.stack, self.folder)


@pytest.fixture(scope="module")  # Loading its image is the dearest step.
def second_engine():
    if os.geteuid() or not all(map(shutil.which, ("dockerd", "docker", "sshd"))):
        raise Unsupported("Starting a second engine takes root, dockerd, docker and sshd.")
    with ExitStack() as stack:
        # Short, since it holds sockets.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="engine", dir="/var/tmp")))
        daemon, client = start_engine(stack, folder)
        # It has no network to build from.
        client.images.load(engine().api.get_image(ensure_image(htcondor_recipe("23.9"))))
        yield SecondEngine(client, start_sshd(stack, folder), folder, daemon, stack)


def test_workers_are_spread_over_a_local_and_an_ssh_engine(second_engine, tmp_path):
    client, url, home = second_engine.client, second_engine.ssh_url, second_engine.folder
    (tmp_path / "test_it.py").write_text(NOTE_THE_ENGINE)
    engines = [f"--chaos-engine={engine_url()}", f"--chaos-engine={url}"]

    command = [sys.executable, "-m", "pytest", "-n2", "--dist=each", *engines]
    subprocess.run(command, cwd=tmp_path, env={**os.environ, "HOME": str(home)}, check=True, timeout=300)

    assert [(tmp_path / worker).read_text() for worker in ("gw0", "gw1")] == [
        engine().info()["DockerRootDir"],
        client.info()["DockerRootDir"],
    ]
    assert engine().info()["DockerRootDir"] != client.info()["DockerRootDir"]
    assert client.images.list("condor-chaos/trial")
    assert not client.containers.list(all=True)


def test_a_stopped_engine_is_an_error(second_engine, busy_run, chance):
    url = chance.choice([second_engine.ssh_url, f"unix://{second_engine.folder}/socket"])
    run = busy_run(second_engine.client, DOCKER_HOST=url, HOME=str(second_engine.folder))
    run.wait_for_moment(chance.choice(["start-up", "work"]), chance)
    assert run.networks()

    second_engine.daemon.terminate()  # After SIGKILL, Docker's own helper processes would outlive the test.
    try:
        second_engine.daemon.wait(60)
        run.expect_error("the engine has stopped", f"The engine at {url} has stopped answering")
    finally:
        second_engine.restart()

    run.expect_next_run_to_leave_nothing()
