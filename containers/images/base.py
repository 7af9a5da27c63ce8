"""The Debian base: the official image if it can be had, else one bootstrapped from a mirror."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from docker.errors import APIError

from containers.engine import engine
from containers.errors import HarnessError
from containers.images.catalog import REPOSITORY

IMAGE_LABEL = "condor-chaos.image"
BOOTSTRAP_TIMEOUT = 1200


def apt_options() -> list[str]:
    """Return the options that apt needs in every build."""
    if os.environ.get("CONDOR_CHAOS_STALE_MIRROR") == "1":
        return ["Acquire::Check-Valid-Until=false"]
    return []


def build_failure(what: str, output: str) -> HarnessError:
    """Make the error for a failed build from the end of its output."""
    message = f"Could not build {what}:\n" + "\n".join(output.strip().splitlines()[-15:])
    if "is expired" in output:
        message += "\nThe Debian mirror lags behind. Set CONDOR_CHAOS_STALE_MIRROR=1 to accept it."
    return HarnessError(message)


def is_present(tag: str) -> bool:
    """Tell whether the engine has the image."""
    return bool(engine().api.images(name=tag, quiet=True))


def bootstrapped_tag(suite: str) -> str:
    """Return the tag of the Debian base that mmdebstrap builds."""
    return f"{REPOSITORY}/debian:{suite}"


def local_base(suite: str) -> str | None:
    """Return the tag of a Debian base that the engine already has, if any."""
    for tag in (f"debian:{suite}-slim", f"debian:{suite}", bootstrapped_tag(suite)):
        if is_present(tag):
            return tag
    return None


def obtain_base(suite: str, report: Callable[[str], None]) -> str:
    """Return the tag of a Debian base, which is pulled or bootstrapped if the engine has none."""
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
    return f"debian:{suite}-slim"


def _bootstrap(suite: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        tarball = Path(scratch, "root.tar")
        options = [f"--aptopt={option.replace('=', ' ')}" for option in apt_options()]
        # timeout(1) ends it with SIGTERM, on which mmdebstrap unmounts and removes its chroot.
        command = ["timeout", "--foreground", str(BOOTSTRAP_TIMEOUT), "mmdebstrap", "--variant=minbase"]
        result = subprocess.run(
            [*command, *options, suite, tarball, *_mirror()],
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
    if not is_present(bootstrapped_tag(suite)):
        raise build_failure(f"Debian {suite}", str(answer))
    return bootstrapped_tag(suite)


def _mirror() -> list[str]:
    """Return the chosen mirror, else the one that apt uses here, else none for mmdebstrap's default."""
    if chosen := os.environ.get("CONDOR_CHAOS_MIRROR"):
        return [chosen]
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    return subprocess.run(query, capture_output=True, text=True, timeout=60).stdout.split()[:1]
