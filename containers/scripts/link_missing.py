#!/usr/bin/python3 -IS
"""link_missing.py SOURCE TARGET: gives the folder TARGET a link to each file of SOURCE that it lacks.

cp has no option for this that behaves alike on Debian 12, Debian 13 and Enterprise Linux.
"""

import sys
from pathlib import Path


def link_missing(source: Path, target: Path, top: Path) -> None:
    """Link one folder. `top` is the whole target, which may lie inside the source."""
    target.mkdir(parents=True, exist_ok=True)
    for entry in list(source.iterdir()):
        place = target / entry.name
        is_taken = place.is_symlink() or place.exists()
        if entry.is_dir() and not entry.is_symlink():
            if entry != top and (place.is_dir() or not is_taken):
                link_missing(entry, place, top)
        elif not is_taken:
            place.symlink_to(entry)


def main() -> None:
    source, target = (Path(argument).resolve() for argument in sys.argv[1:])
    try:
        link_missing(source, target, target)
    except OSError as error:
        sys.exit(f"HTCondor's files in {source} cannot be linked into {target}: {error.strerror}.")


if __name__ == "__main__":
    main()
