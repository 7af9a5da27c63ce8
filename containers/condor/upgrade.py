"""Upgrading a running node with its own package manager.

A node has no network, so an image build resolves and fetches the packages against a copy of the node's
image. The node then installs those same files.
"""

import re

from containers.concurrency import ticks
from containers.condor.credentials import STORE, wait_for_credmon
from containers.condor.node import QUERYABLE, CondorNode
from containers.errors import HarnessError, StartFailed
from containers.images.build import ensure_image
from containers.images.catalog import upgrade_recipe
from containers.images.stored import image_id, read_folder

INSTALL_TIMEOUT = 600
# TimeoutStopSec in the package's systemd unit.
STOP_TIMEOUT = 150
START_TIMEOUT = 60


def upgraded_image(image: str, source: str) -> str:
    """Build the image that holds the upgrade's packages, and give its tag."""
    return ensure_image(upgrade_recipe(image_id(image), source))


def install_packages(node: CondorNode, upgraded: str) -> None:
    """Install the packages of that image on the running node."""
    node.run(["install-upgrade"], stdin=read_folder(upgraded, "/var/cache/upgrade"), timeout=INSTALL_TIMEOUT)


def restart_daemons(node: CondorNode) -> str:
    """As the package does through systemd. Returns the version that the new daemons report."""
    node.run(["stop-master", str(STOP_TIMEOUT)], timeout=2 * STOP_TIMEOUT)
    # Set aside as by a rotation, or the old daemons' exits would count as failures to start.
    log = node.master_log
    node.run(["mv", "--backup=numbered", log, f"{log}.before-restart"], check=False)
    node.start_master()
    on_standby = {"NEGOTIATOR"} if "HAD" in node.daemons else set()  # It may run on another manager.
    awaited = {"MASTER", *node.daemons}.intersection(QUERYABLE) - on_standby
    versions = {_running_version(node, daemon) for daemon in sorted(awaited)}
    if len(versions) != 1:
        raise HarnessError(f"After their restart, the daemons on {node} report {sorted(versions)}.")
    if "CREDMON_KRB" in node.daemons and node.succeeds(["test", "-e", f"{STORE}/pid"]):
        wait_for_credmon(node)
    return versions.pop()


def _running_version(node: CondorNode, daemon: str) -> str:
    """The daemon is asked itself, since the collector may still have the old one's ad."""
    for _ in ticks(START_TIMEOUT, every=0.1):
        answer = node.run(["condor_config_val", f"-{daemon.lower()}", "CONDOR_VERSION"], check=False)
        if version := re.fullmatch(r"\d+\.\d+\.\d+", answer.stdout.strip()):
            return version[0]
        node.check_daemons_started()
    words = node.last_words(node.param(f"{daemon}_LOG"))
    raise StartFailed(f"The {daemon} on {node} did not come back after the upgrade. From its log:\n{words}")
