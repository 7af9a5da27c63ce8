import json
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler

import pytest


class Version(BaseHTTPRequestHandler):
    """Answers as Podman 4.3.1 does at /version, which is all that it gets asked."""

    def do_GET(self):
        answer = {"ApiVersion": "1.41", "Version": "4.3.1", "Components": [{"Name": "Podman Engine"}]}
        self.wfile.write(f"HTTP/1.0 200 OK\r\n\r\n{json.dumps(answer)}".encode())


@pytest.fixture
def podman():
    # Not under tmp_path, which can be too long for a socket.
    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.UnixStreamServer(f"{folder}/socket", Version) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"unix://{folder}/socket"
        server.shutdown()


@pytest.mark.parametrize("command", ["doctor", "up"])
def test_podman_is_refused_with_the_reason(condor_chaos, podman, monkeypatch, command):
    monkeypatch.setenv("DOCKER_HOST", podman)
    result = condor_chaos(command)
    assert "Podman 4.3.1, which cannot isolate a pool" in result.stdout + result.stderr
    assert result.returncode == 3
