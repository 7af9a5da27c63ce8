"""The Debian base: the official image if it can be had, else one bootstrapped from a mirror."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from docker.errors import APIError

from containers.engine import engine
from containers.errors import HarnessError
from containers.images import settings
from containers.images.names import stored_name
from containers.images.recipe import REPOSITORY

IMAGE_LABEL = "condor-chaos.image"
BOOTSTRAP_TIMEOUT = 1200
# What recipes/tools/refuse prints first.
REFUSAL = "condor-chaos refuses: "

# What apt or dnf says, and what the user can do about it.
_REMEDIES = {
    "is expired": "The Debian mirror lags behind. Set CONDOR_CHAOS_STALE_MIRROR=1 to accept it.",
    "certificate verif": "If your network has a CA of its own, name its file in CONDOR_CHAOS_CA_FILE.",
}


def build_failure(what: str, output: str, ending: str = "") -> HarnessError:
    """Make the error for a failed build from its recipe's own words, or else from the end of its output."""
    if REFUSAL in output:
        # Docker's account of its next step follows.
        words = re.split(r"\n(?:Removing| --->) ", output.rpartition(REFUSAL)[2])[0]
        return HarnessError(f"Could not build {what}. {words.strip()}")
    lines = f"{output}\n{ending}".strip().splitlines()[-15:]
    remedies = [remedy for sign, remedy in _REMEDIES.items() if sign in output.lower()]
    return HarnessError("\n".join([f"Could not build {what}:", *lines, *remedies]))


def bootstrapped_tag(suite: str) -> str:
    """Return the tag of the Debian base that mmdebstrap builds."""
    return f"{REPOSITORY}/debian:{suite}"


def local_base(suite: str) -> str | None:
    """Return the name of a Debian base that the engine already has, if any."""
    for tag in (f"debian:{suite}-slim", f"debian:{suite}", bootstrapped_tag(suite)):
        if name := stored_name(tag):
            return name
    return None


def obtain_base(suite: str, report: Callable[[str], None]) -> str:
    """Return the name of a Debian base, which is pulled or bootstrapped if the engine has none."""
    if present := local_base(suite):
        return present
    report(f"pulling debian:{suite}-slim")
    try:
        engine().images.pull("debian", f"{suite}-slim")
    except APIError as error:
        if not shutil.which("mmdebstrap"):
            raise HarnessError(
                f"No Debian base image: debian:{suite}-slim could not be pulled ({error.explanation}), and "
                "mmdebstrap is not installed. Install mmdebstrap, or load that image with `docker load`."
            ) from None
        report(f"no registry answers; bootstrapping Debian {suite} with mmdebstrap")
        return _bootstrap(suite)
    return f"docker.io/library/debian:{suite}-slim"


def _bootstrap(suite: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        tarball = Path(scratch, "root.tar")
        options = [f"--aptopt={option.replace('=', ' ')}" for option in settings.apt_options()]
        # timeout(1) ends it with SIGTERM, on which mmdebstrap unmounts and removes its chroot.
        command = ["timeout", "--foreground", str(BOOTSTRAP_TIMEOUT), "mmdebstrap", "--variant=minbase"]
        result = subprocess.run(
            [*command, *options, suite, tarball, *_mirror()],
            env=os.environ | settings.proxies(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if result.returncode:
            raise build_failure(f"Debian {suite} (mmdebstrap's status: {result.returncode})", result.stdout)
        repository, tag = bootstrapped_tag(suite).split(":")
        labels = [f"LABEL {IMAGE_LABEL}=debian"]
        answer = engine().api.import_image_from_file(str(tarball), repository, tag, changes=labels)
    if not (name := stored_name(bootstrapped_tag(suite))):
        raise build_failure(f"Debian {suite}", str(answer))
    return name


def _mirror() -> list[str]:
    """Return the chosen mirror, else the one that apt uses here, else none for mmdebstrap's default."""
    if chosen := settings.mirror():
        return [chosen]
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    return subprocess.run(query, capture_output=True, text=True, timeout=60).stdout.split()[:1]
