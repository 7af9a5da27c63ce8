#!/usr/bin/python3 -IS
"""Prints the whole lines that daemon logs gained since the given offsets.

Offsets go by inode, so a log that was rotated in between is read to its end under its new name.
"""

import json
import os
import sys
import time
from collections.abc import Iterator

# Not daemon logs: process snapshots, and the starter that the startd runs to ask for its features.
SKIPPED = ("ProcLog", "StarterLog.testing")


def logs(folder: str, extra: list[str]) -> Iterator[tuple[str, os.stat_result]]:
    for parent in {folder, *map(os.path.dirname, extra)}:
        for name in os.listdir(parent) if os.path.isdir(parent) else []:
            path = os.path.join(parent, name)
            if name.startswith(SKIPPED) or not (path.startswith(tuple(extra)) or "Log" in name):
                continue
            try:
                yield path, os.stat(path)
            except FileNotFoundError:  # Rotated just now.
                continue


def identity(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


def main() -> None:
    request = json.load(sys.stdin)
    offsets, deadline = request["offsets"], time.monotonic() + request["wait"]

    def grown() -> list[str]:
        by_age = sorted(logs(request["folder"], request["extra"]), key=lambda log: log[1].st_mtime_ns)
        return [path for path, status in by_age if status.st_size != offsets.get(identity(status), 0)]

    while time.monotonic() < deadline and not any(path.startswith(request["wait_for"]) for path in grown()):
        time.sleep(0.02)
    gained = []
    for path in grown():
        try:
            with open(path, "rb") as log:
                status = os.fstat(log.fileno())
                offset = offsets.get(identity(status), 0)
                log.seek(offset if offset <= status.st_size else 0)
                lines, newline, unfinished = log.read().rpartition(b"\n")
                offsets[identity(status)] = log.tell() - len(unfinished)
        except (FileNotFoundError, IsADirectoryError):
            continue
        if newline:
            gained.append((path, lines.decode(errors="replace")))
    json.dump({"offsets": offsets, "gained": gained}, sys.stdout)


if __name__ == "__main__":
    main()
