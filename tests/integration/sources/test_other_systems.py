"""Nodes on the systems that sites run, as far as Debian's packages can stand in for them."""

import shutil
import subprocess
import time

import pytest

from containers.archive import File
from containers.engine import engine
from containers.errors import CommandFailed
from containers.images.build import ensure_image
from containers.images.catalog import Recipe, htcondor_recipe
from containers.network import Network
from containers.node import SCRIPTS, Node
from fault_injectors import FullDisk, PacketLoss
from harness import InvalidInput, Pool, Unsupported

DAY = 86400
ROLES = {"cm": "use ROLE: CentralManager", "ap": "use ROLE: Submit", "ep": "use ROLE: Execute"}
# Debian builds HTCondor's bindings for Python's stable interface, so they load in another Python too.
USE_OLD_PYTHON = """
ADD python.tar /opt/
RUN ln --symbolic --force /opt/python/bin/python3.9 /usr/bin/python3 \\
 && echo /usr/lib/python3/dist-packages > /opt/python/lib/python3.9/site-packages/debian.pth
"""


@pytest.fixture
def enterprise_linux(derived):
    return f"image:{ensure_image(derived('like-el', script='like-enterprise-linux'))}"


@pytest.fixture
def python_of_el9(derived, tmp_path):
    if not shutil.which("micromamba"):
        raise Unsupported("Getting Python 3.9 takes micromamba.")
    create = ["micromamba", "create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
    subprocess.run([*create, "--prefix", tmp_path / "python", "python=3.9"], check=True, timeout=600)
    packed = subprocess.check_output(
        ["tar", "--create", "python/bin", "python/lib"], cwd=tmp_path, timeout=300
    )
    image = ensure_image(derived("old-python", USE_OLD_PYTHON, **{"python.tar": File(packed)}))
    yield f"image:{image}"
    for tag in (htcondor_recipe(f"image:{image}").tag, image):  # The next run's archive has other file times.
        engine().api.remove_image(tag)


@pytest.fixture
def bookworm():
    image, network = ensure_image(Recipe("node", "bookworm")), Network(["old"])
    try:
        network.create()
        yield Node("old", image, network).start()
    finally:
        network.remove()


def check_clock_can_be_set(node):
    node.run(["start-clock"])
    node.run(["set-clock", f"+{DAY} x1"])
    assert int(node.run(["on-clock", "date", "+%s"]).stdout) == pytest.approx(time.time() + DAY, abs=600)


def test_image_with_dnf_and_host_based_security_runs_a_job(enterprise_linux):
    with Pool(htcondor=enterprise_linux) as pool:
        pool.submit(executable="/bin/true").expect_completed()
        installed = pool["ep1"].run(["rpm", "--query", "--all", "--queryformat=%{NAME} "]).stdout
        assert sorted(installed.split()) == ["epel-release", "iproute-tc", "libfaketime", "tini"]
        check_clock_can_be_set(pool["ep1"])


def test_node_scripts_run_on_python_3_9(python_of_el9, write_site):
    site = write_site(top='subnet = "192.0.2.0/24"', **ROLES)
    # Just fast enough for the fast clock's scripts to run, so that a busy machine keeps up.
    with Pool.from_file(site, htcondor=python_of_el9, timers="quick", clock=1.1) as pool:
        node = pool["ep1"]
        assert node.run(["python3", "--version"]).stdout.startswith("Python 3.9.")
        # Annotations are evaluated as a script loads. The directory's script is for the Samba image alone.
        for script in set(node.run(f"ls {SCRIPTS}/*.py").stdout.split()) - {f"{SCRIPTS}/edit_directory.py"}:
            node.run(["python3", "-c", "import runpy, sys; runpy.run_path(sys.argv[1])", script])
        for fault in (FullDisk(node, "/tmp"), PacketLoss(node, 1)):
            pool.inject(fault).heal()
        pool.submit(executable="/bin/true").expect_completed()


def test_image_without_apt_cannot_join_the_domain(enterprise_linux):
    with (
        pytest.raises(InvalidInput, match="your image has no apt"),
        Pool(htcondor=enterprise_linux, domain=True),
    ):
        pass


def test_bookworm_node_links_folders_and_has_a_clock(bookworm):
    files = {
        "from/new": "packaged",
        "from/deep/new": "packaged",
        "from/kept": "packaged",
        "to/kept": "the site's",
    }
    bookworm.upload({path: File(text.encode()) for path, text in files.items()}, into="/tmp")

    bookworm.run(["link_missing.py", "/tmp/from", "/tmp/to"])

    texts = [bookworm.read_text(f"/tmp/to/{path}") for path in ("new", "deep/new", "kept")]
    assert texts == ["packaged", "packaged", "the site's"]
    with pytest.raises(CommandFailed, match="cannot be linked into /tmp/to/kept/below: Not a directory"):
        bookworm.run(["link_missing.py", "/tmp/from", "/tmp/to/kept/below"])
    check_clock_can_be_set(bookworm)
