"""Each kind of source, against something real: packages repacked from Debian's, and images built here."""

import functools
import hashlib
import http.server
import io
import shutil
import subprocess
import tarfile
import tempfile
import threading
from email.utils import formatdate
from pathlib import Path

import pytest

from containers.archive import File
from containers.engine import engine
from containers.images.build import ensure_image
from containers.images.catalog import Recipe, htcondor_recipe, node_recipe
from containers.images.stored import read_folder
from harness import HarnessError, InvalidInput, Pool, Unsupported


def derived_image(name, steps, **files):
    recipe = Recipe(name, "trixie", htcondor_recipe("23.9"))
    dockerfile = File(f"ARG PARENT\nFROM $PARENT\n{steps}\n".encode())
    vars(recipe)["files"] = {"Dockerfile": dockerfile, **files}
    return ensure_image(recipe)


def extract(image, path, into):
    with tarfile.open(fileobj=io.BytesIO(read_folder(image, path))) as archive:
        archive.extractall(into, filter="data")
    return into / Path(path).name


@pytest.fixture
def debs(tmp_path):
    repack = File(Path(__file__).with_name("repack").read_bytes(), 0o755)
    image = derived_image("repacked", "COPY repack /\nRUN /repack", repack=repack)
    return extract(image, "/debs", tmp_path / "my büild, 2")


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
def repository(debs, gpg):
    """The packages as a signed repository on loopback, which image builds share with the host."""
    index, dist = (debs / "Packages").read_bytes(), debs / "dists/trixie"
    architecture = next(debs.glob("condor_*.deb")).stem.rpartition("_")[2]
    listed = f"main/binary-{architecture}/Packages"
    (dist / listed).parent.mkdir(parents=True)
    (dist / listed).write_bytes(index)
    (dist / "Release").write_text(
        f"Codename: trixie\nDate: {formatdate(usegmt=True)}\nComponents: main\n"
        f"Architectures: {architecture}\n"
        f"SHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} {listed}\n"
    )
    gpg("--local-user=builder@example.org", "--output", dist / "InRelease", "--clearsign", dist / "Release")
    (debs / "builder.key").write_bytes(gpg("--export", "builder@example.org"))
    for name in ("builder", "stranger"):
        (debs / f"{name}.asc").write_bytes(gpg("--armor", "--export", f"{name}@example.org"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=debs)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def check_runs_the_local_build(node):
    assert node.version == "23.9.6"
    assert node.read_text("/usr/share/condor-origin") == "built here\n"
    assert node.succeeds(["dpkg-query", "--status", "condor-sibling"])
    assert not node.succeeds(["dpkg-query", "--status", "minicondor"])


def test_folder_of_debs_from_the_start_and_as_an_upgrade(debs):
    with Pool(htcondor={"all": f"debs:{debs}", "submit": "23.9"}) as pool:
        check_runs_the_local_build(pool["ep1"])
        assert not pool["ap"].succeeds(["test", "-e", "/usr/share/condor-origin"])

        pool["ap"].upgrade(f"debs:{debs}")

        check_runs_the_local_build(pool["ap"])
        pool.submit(executable="/bin/true").expect_completed()


def test_signed_repository_gives_the_exact_version(repository, debs):
    source = f"apt:{repository},key={debs}/builder.asc,version=23.9.6"
    image = ensure_image(htcondor_recipe(source))
    try:
        with Pool(htcondor=source) as pool:
            check_runs_the_local_build(pool["ep1"])
            pool.submit(executable="/bin/true").expect_completed()
    finally:
        engine().api.remove_image(image)  # The next run has another key.


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("key={debs}/stranger.asc,version=23.9.6", "is not signed"),
        ("key={url}/builder.key,version=23.9.7", r"no package condor 23.9.7. It offers: 23.9.60-1 23.9.6\+"),
    ],
    ids=["wrong key", "absent version"],
)
def test_repository_that_cannot_deliver_says_why(repository, debs, options, complaint):
    with pytest.raises(HarnessError, match=complaint):
        ensure_image(htcondor_recipe(f"apt:{repository},{options.format(debs=debs, url=repository)}"))


def test_patched_binary_runs_on_its_own_node_only(tmp_path):
    master = extract(ensure_image(htcondor_recipe("23.9")), "/usr/sbin/condor_master", tmp_path)
    master.write_bytes(master.read_bytes().replace(b"daemons were started", b"daemons were patched"))

    with Pool(htcondor={"all": "debian:trixie", "ap": f"23.9,patch={master}"}, execute=0) as pool:
        pool["ap"].log("Master").expect("all daemons were patched")
        pool["cm"].log("Master").expect("all daemons were started")


def test_patch_folder_is_laid_over_the_root(tmp_path):
    (tmp_path / "patch/usr/bin").mkdir(parents=True)
    (tmp_path / "patch/usr/bin/condor_version").write_text("#!/bin/sh\necho patched\n")

    image = ensure_image(htcondor_recipe(f"23.9,patch={tmp_path}/patch"))

    laid = extract(image, "/usr/bin/condor_version", tmp_path)
    assert (laid.read_text(), laid.stat().st_mode & 0o100) == ("#!/bin/sh\necho patched\n", 0o100)


@pytest.mark.parametrize(
    ("name", "patch", "complaint"),
    [
        ("condor_mastre", "condor_mastre", "must replace one installed file, and there are 0"),
        ("condor_master", "", "replaces no installed file"),
        ("condor_master", "condor_master", r"(?s)cannot run on this node.*libcondor_utils_25"),
    ],
    ids=["misnamed", "folder laid out wrongly", "built against another version"],
)
def test_patch_that_would_not_be_tested_is_refused(tmp_path, name, patch, complaint):
    extract(ensure_image(htcondor_recipe("25.14")), "/usr/sbin/condor_master", tmp_path).rename(
        tmp_path / name
    )
    with pytest.raises(HarnessError, match=complaint):
        ensure_image(htcondor_recipe(f"23.9,patch={tmp_path / patch}"))


def test_own_image_gets_what_it_lacks(condor_chaos):
    image = derived_image(
        "users-own",
        "RUN dpkg --purge tini && rm /etc/ssh/ssh_host_* && usermod --lock root && echo mine > /etc/origin\n"
        'USER nobody\nENTRYPOINT ["false"]',
    )

    doctor = condor_chaos("doctor", "--htcondor", f"image:{image}")
    assert "gets these from its apt: tini." in doctor.stdout
    assert doctor.returncode == 0

    with Pool(htcondor=f"image:{image}") as pool:
        assert (pool["ep1"].version, pool["ep1"].read_text("/etc/origin")) == ("23.9.6", "mine\n")
        pool.submit(executable="/bin/true").expect_completed()


def test_own_image_without_htcondor_is_refused(condor_chaos):
    source = f"image:{ensure_image(node_recipe())}"

    doctor = condor_chaos("doctor", "--htcondor", source)
    assert "lacks HTCondor, with condor_master in /usr/sbin" in doctor.stdout
    assert doctor.returncode == 3

    with pytest.raises(HarnessError, match=r"(?s)cannot be a node.*htcondor2"), Pool(htcondor=source):
        pass


def test_absent_image_is_not_pulled():
    with pytest.raises(InvalidInput, match="has no image"), Pool(htcondor="image:images.test/absent:1"):
        pass
