#!/usr/bin/python3 -IS
"""Prints the daemons that are running, and the whole lines that their logs gained since the given offsets.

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
    for parent in filter(os.path.isdir, {folder, *map(os.path.dirname, extra)}):
        for name in os.listdir(parent):
            path = os.path.join(parent, name)
            if name.startswith(SKIPPED) or not (path.startswith(tuple(extra)) or "Log" in name):
                continue
            try:
                yield path, os.stat(path)
            except FileNotFoundError:  # Rotated just now.
                continue


def daemons() -> list[tuple[int, str]]:
    """The pid and name of each master that runs as a service, of its children, and of their starters."""
    processes = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat", errors="replace") as stat:
                head, _, tail = stat.read().rpartition(") ")
            short_name, (state, parent) = head.partition("(")[2], tail.split()[:2]
            if short_name.startswith("condor_") and state != "Z":
                # The kernel keeps 15 characters of the name. A script's is its second argument.
                with open(f"/proc/{pid}/cmdline", errors="replace") as cmdline:
                    words = map(os.path.basename, cmdline.read().split("\0"))
                name = next((word for word in words if word.startswith(short_name)), short_name)
                processes.append((int(pid), int(parent), name.upper().removeprefix("CONDOR_")))
        except (OSError, ValueError):  # It ended just now.
            continue
    masters = {pid for pid, parent, name in processes if name == "MASTER" and parent == 1}
    children = [(pid, name) for pid, parent, name in processes if parent in masters and name != "MASTER"]
    startds = {pid for pid, name in children if name == "STARTD"}
    starters = [(pid, name) for pid, parent, name in processes if parent in startds and name == "STARTER"]
    return [*((pid, "MASTER") for pid in masters), *children, *starters]


def identity(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


def oldest_first(log: tuple[str, os.stat_result]) -> tuple[int, str]:
    """File times are coarse. Where they tie, the last character puts a log after its rotated files."""
    path, status = log
    return status.st_mtime_ns, f"{path}~"


def main() -> None:
    request = json.load(sys.stdin)
    offsets, deadline = request["offsets"], time.monotonic() + request["wait"]

    def grown() -> list[str]:
        by_age = sorted(logs(request["folder"], request["extra"]), key=oldest_first)
        return [path for path, status in by_age if status.st_size != offsets.get(identity(status), 0)]

    while time.monotonic() < deadline and not any(path.startswith(request["wait_for"]) for path in grown()):
        time.sleep(0.02)

    def listing() -> dict[str, str]:
        return {identity(status): path for path, status in logs(request["folder"], request["extra"])}

    running, files, gained = daemons(), listing(), []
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
    files |= listing()  # One listing can miss a file that is being renamed.
    json.dump({"daemons": running, "files": files, "offsets": offsets, "gained": gained}, sys.stdout)


if __name__ == "__main__":
    main()
