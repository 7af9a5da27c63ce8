"""How the versions that daemons report are written down."""

import re
from collections.abc import Iterable


def version_label(versions: Iterable[str]) -> str:
    """Join the versions, as in "23.9.6+25.14.1" for a mixed pool."""
    known = set(filter(None, versions))
    return "+".join(sorted(known, key=lambda version: list(map(int, re.findall(r"\d+", version)))))
