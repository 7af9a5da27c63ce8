#!/usr/bin/python3 -IS
"""hold_space.py (free | sandboxes) FOLDER: keeps disk space from being used or freed, until stdin closes.

The space is held by open files, so all of it returns when this process ends.
"""

import os
import resource
import select
import sys
from collections.abc import Iterator
from contextlib import suppress

POLL_SECONDS = 0.05


def take_free_space(folder: str) -> Iterator[None]:
    """Take all the space that is free on the folder's disk, once in each round."""
    filler = os.open(folder, os.O_TMPFILE | os.O_WRONLY)
    while True:
        disk = os.statvfs(folder)
        if disk.f_bavail:
            with suppress(OSError):  # Someone else took some of it first.
                os.posix_fallocate(filler, os.fstat(filler).st_size, disk.f_bavail * disk.f_frsize)
        yield


def keep_sandbox_files(folder: str) -> Iterator[None]:
    """Open each new file beneath the folder in each round, so that deleting it frees nothing."""
    held = set()
    while True:
        for parent, _, names in os.walk(folder):
            for name in names:
                path = os.path.join(parent, name)
                with suppress(FileNotFoundError):
                    if os.lstat(path).st_ino not in held:
                        held.add(os.fstat(os.open(path, os.O_PATH | os.O_NOFOLLOW)).st_ino)
        yield


def main() -> None:
    """Say "holding" after the first round, and go on until stdin closes."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    rounds = {"free": take_free_space, "sandboxes": keep_sandbox_files}[sys.argv[1]](sys.argv[2])
    next(rounds)
    print("holding", flush=True)
    for _ in rounds:
        if select.select([0], [], [], POLL_SECONDS)[0]:
            return


if __name__ == "__main__":
    main()
