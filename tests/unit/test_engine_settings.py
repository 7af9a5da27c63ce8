"""Finding the engine, and refusing one that cannot run a pool. The engines here only answer questions."""

import hashlib
import json
import socketserver
import tempfile
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from containers import engine_address
from containers.engine_address import connection_settings


@pytest.fixture
def serve(monkeypatch):
    """Starts a Podman of that version, with that many ids, at a path beneath XDG_RUNTIME_DIR."""

    def start(path, version="5.4.0", ids=65_537):
        maps = [{"size": 1}, {"size": ids - 1}]
        answer = {
            "ApiVersion": "1.41",
            "Components": [{"Name": "Podman Engine"}],
            "SecurityOptions": ["name=rootless"],
            "ServerVersion": version,
            "KernelVersion": "6.1",
            "NCPU": 2,
            "host": {"idMappings": {"uidmap": maps, "gidmap": maps}},
        }

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = [] if "/images/" in self.path else answer
                self.wfile.write(f"HTTP/1.0 200 OK\r\n\r\n{json.dumps(body)}".encode())

        (folder / path).parent.mkdir(exist_ok=True)
        server = stack.enter_context(socketserver.ThreadingUnixStreamServer(str(folder / path), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(server.shutdown)
        return f"unix://{folder / path}"

    with ExitStack() as stack:
        # Not under tmp_path, which can be too long for a socket.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        monkeypatch.setenv("XDG_RUNTIME_DIR", str(folder))
        monkeypatch.setenv("DOCKER_CONFIG", str(folder))
        for name in ("DOCKER_HOST", "DOCKER_CONTEXT"):
            monkeypatch.delenv(name, raising=False)
        yield start


def test_the_first_usual_socket_that_answers_is_taken(serve, monkeypatch, tmp_path):
    (tmp_path / "dead").touch()
    monkeypatch.setattr(engine_address, "DEFAULT_URL", f"unix://{tmp_path}/dead")

    podman = serve("podman/podman.sock")
    assert connection_settings("") == {"base_url": podman}
    docker = serve("docker.sock")
    assert connection_settings("") == {"base_url": docker}
    monkeypatch.setenv("DOCKER_HOST", "unix:///named")
    assert connection_settings("") == {"base_url": "unix:///named"}
    assert connection_settings("unix:///chosen") == {"base_url": "unix:///chosen"}


@pytest.mark.parametrize("command", [["doctor"], ["up"], ["images", "build"]], ids=" ".join)
@pytest.mark.parametrize(
    ("podman", "complaint"),
    [({"version": "3.4.4"}, "Use Podman 4 or newer"), ({"ids": 1}, "has 0 subordinate ids")],
    ids=["too old", "no ids"],
)
def test_a_podman_that_lacks_something_is_refused_before_any_build(
    condor_chaos, serve, monkeypatch, command, podman, complaint
):
    monkeypatch.setenv("DOCKER_HOST", serve("socket", **podman))
    result = condor_chaos(*command)
    assert complaint in (result.stdout + result.stderr).splitlines()[-1]
    assert "[image" not in result.stderr
    assert result.returncode == 3


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"DOCKER_CONTEXT": "gone"}, "context, gone, does not exist"),
        ({"DOCKER_HOST": "tcp://127.0.0.1:9", "DOCKER_CERT_PATH": "absent"}, "certificate and key"),
        ({"DOCKER_HOST": "ftp://engine.test"}, "Invalid bind address protocol"),
        ({"DOCKER_HOST": "tcp://127.0.0.1:abc"}, "Port could not be cast"),
        ({"DOCKER_HOST": "unix:///absent", "DOCKER_CERT_PATH": "absent"}, "answers at unix:///absent"),
    ],
    ids=["context", "certificates", "scheme", "port", "a socket needs no certificates"],
)
def test_bad_settings_give_one_line(condor_chaos, serve, monkeypatch, settings, complaint):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    result = condor_chaos("images", "list")
    [line] = result.stderr.splitlines()
    assert complaint in line
    assert result.returncode == 3


def test_a_damaged_context_gives_one_line(condor_chaos, serve, monkeypatch, tmp_path):
    folder = tmp_path / "contexts/meta" / hashlib.sha256(b"torn").hexdigest()
    folder.mkdir(parents=True)
    (folder / "meta.json").write_text("{")
    (tmp_path / "config.json").write_text('{"currentContext": "torn"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))

    [line] = condor_chaos("images", "list").stderr.splitlines()

    assert "corrupted meta file for context torn" in line
