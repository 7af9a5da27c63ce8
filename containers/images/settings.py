"""What the environment says about builds. None of it changes an image's tag."""

import os
import re
from pathlib import Path

from containers.errors import InvalidInput

# Plain HTTP, since Debian's base has no CA. apt checks the archive's signatures.
DEBIAN_SNAPSHOTS = "http://snapshot.debian.org/archive/debian"


def apt_options() -> list[str]:
    """Return the options that apt needs in every build."""
    if os.environ.get("CONDOR_CHAOS_STALE_MIRROR") == "1":
        return ["Acquire::Check-Valid-Until=false"]
    return []


def mirror() -> str:
    """Return the Debian mirror that the user chose, or an empty string."""
    return _url("CONDOR_CHAOS_MIRROR")


def snapshots() -> str:
    """Return the URL beneath which Debian's archive lies as it was on each date."""
    return _url("CONDOR_CHAOS_SNAPSHOTS") or DEBIAN_SNAPSHOTS


def proxies() -> dict[str, str]:
    """Return the proxy variables in lower case, which is all that apt reads. Lower case wins over upper."""
    found = {}
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        if value := os.environ.get(name) or os.environ.get(name.upper()):
            found[name] = value
    return found


def extra_authorities() -> bytes:
    """Return the certificates that builds trust besides their image's own."""
    if not (path := os.environ.get("CONDOR_CHAOS_CA_FILE")):
        return b""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InvalidInput(f"Cannot read CONDOR_CHAOS_CA_FILE, {path}: {error.strerror}.") from None
    # Nothing else may get into an image, least of all a private key in the same file.
    certificates = re.findall(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----", content)
    if not certificates:
        raise InvalidInput(f"CONDOR_CHAOS_CA_FILE, {path}, holds no certificate. Give it in PEM form.")
    return b"\n".join([*certificates, b""])


def _url(variable: str) -> str:
    url = os.environ.get(variable, "")
    if url and not re.fullmatch(r"https?://[!-~]+", url):
        raise InvalidInput(f"{variable} must be one http or https URL, such as http://example.org/debian.")
    return url.rstrip("/")
