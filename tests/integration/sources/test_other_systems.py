"""Nodes on the systems that sites run, as far as Debian's packages can stand in for them."""

import time

import pytest

from containers.archive import File
from containers.errors import CommandFailed
from containers.images.build import ensure_image
from containers.images.catalog import Recipe
from containers.network import Network
from containers.node import Node
from harness import InvalidInput, Pool

DAY = 86400


@pytest.fixture
def enterprise_linux(derived):
    return f"image:{ensure_image(derived('like-el', script='like-enterprise-linux'))}"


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
