"""Images built here, Debian's HTCondor repacked, and signed apt repositories on loopback."""

import functools
import hashlib
import http.server
import io
import shutil
import subprocess
import tarfile
import tempfile
import threading
import time
from contextlib import ExitStack
from email.utils import formatdate
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from containers.archive import File
from containers.images.build import ensure_image
from containers.images.catalog import Recipe, htcondor_recipe
from containers.images.stored import read_folder
from harness import Unsupported

DAY = 86400


@pytest.fixture
def derived():
    """Gives the recipe of an image on top of 23.9's. `script` is a file of this folder, which it runs."""

    def recipe_of(name, steps="", script=None, **files):
        if script:
            files[script] = File(Path(__file__).with_name(script).read_bytes(), 0o755)
            steps = f"COPY {script} /\nRUN /{script}\n{steps}"
        recipe = Recipe(name, "trixie", htcondor_recipe("23.9"))
        vars(recipe)["files"] = {"Dockerfile": File(f"ARG PARENT\nFROM $PARENT\n{steps}\n".encode()), **files}
        return recipe

    return recipe_of


@pytest.fixture
def extract():
    def copy_out(image, path, into):
        with tarfile.open(fileobj=io.BytesIO(read_folder(image, path))) as archive:
            archive.extractall(into, filter="data")
        return into / Path(path).name

    return copy_out


@pytest.fixture
def debs(tmp_path, derived, extract):
    return extract(ensure_image(derived("repacked", script="repack")), "/debs", tmp_path / "my büild, 2")


@pytest.fixture
def gpg():
    if not shutil.which("gpg"):
        raise Unsupported("Signing a repository takes gpg.")
    # Not under tmp_path, which can be too long for the agent's socket.
    with tempfile.TemporaryDirectory() as home:

        def run(*arguments):
            command = ["gpg", "--homedir", home, "--batch", "--passphrase=", *arguments]
            return subprocess.run(command, check=True, capture_output=True, timeout=60).stdout

        for name in ("builder", "stranger"):
            run("--quick-generate-key", f"{name}@example.org", "ed25519", "sign", "never")
        yield run
        subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"], check=True, timeout=60)


@pytest.fixture
def publish(debs, gpg):
    """Makes a folder with a file `Packages` into a repository of trixie, which the builder has signed."""
    architecture = next(debs.glob("condor_*.deb")).stem.rpartition("_")[2]

    def sign(folder, origin="Builder", expired=False):
        index, dist = (folder / "Packages").read_bytes(), folder / "dists/trixie"
        listed = f"main/binary-{architecture}/Packages"
        (dist / listed).parent.mkdir(parents=True)
        (dist / listed).write_bytes(index)
        made = time.time() - (30 * DAY if expired else 0)
        (dist / "Release").write_text(
            f"Origin: {origin}\nCodename: trixie\nComponents: main\nArchitectures: {architecture}\n"
            f"Date: {formatdate(made, usegmt=True)}\nValid-Until: {formatdate(made + 7 * DAY, usegmt=True)}\n"
            f"SHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} {listed}\n"
        )
        (dist / "InRelease").write_bytes(
            gpg("--local-user=builder@example.org", "--output=-", "--clearsign", dist / "Release")
        )

    return sign


class FolderHandler(http.server.SimpleHTTPRequestHandler):
    """Asked as a proxy, it serves its own folder too, whatever the host."""

    def translate_path(self, path):
        return super().translate_path(urlsplit(path).path)


@pytest.fixture
def serve():
    """Serves a folder on loopback, which image builds share with the host, and gives its URL."""
    with ExitStack() as stack:

        def start(folder, tls=None):
            handler = functools.partial(FolderHandler, directory=folder)
            server = stack.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, daemon=True).start()
            stack.callback(server.shutdown)
            return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"

        yield start
