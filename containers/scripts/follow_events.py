#!/usr/bin/python3 -I
"""follow_events.py LOG: streams job events as JSON lines, read by the JobEventLog of the version under test.

Each line on stdin is answered with {"synced": true} once all that was logged before it has been sent.
It ends, with the cause on stderr, as soon as an event may be lost.
On SIGUSR1 it starts again where it was, with the bindings that an upgrade has installed.
"""

from __future__ import annotations

import json
import os
import pwd
import re
import select
import signal
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import FileIO
from typing import Any, NoReturn

import htcondor2

POLL_SECONDS = 0.01
# How often to look for the rest of an event that is being written.
PATIENCE_POLLS = 500

# ULOG_NONE, which no event has.
UNUSED_NUMBER = "039"
EVENT_END = b"\n...\n"
EVENT_START = re.compile(r"\d{3} \([-\d]+\.[-\d]+\.[-\d]+\) \d{4}-\d\d-\d\d[ T]\d\d:")


def plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)


def identity(file: str | int) -> tuple[int, int] | None:
    """Tells files apart, whatever their names. None if there is no such file."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def read(text: str) -> list[dict[str, Any]]:
    """HTCondor gets each event alone. Given the log, it would pass over damage without a word."""
    with tempfile.TemporaryFile(buffering=0, dir="/dev/shm") as copy:  # No fault fills that disk.
        copy.write(text.encode())
        with suppress(Exception), htcondor2.JobEventLog(f"/proc/self/fd/{copy.fileno()}") as log:
            return [{"ad": dict(event), "text": str(event)} for event in log.events(stop_after=0)]
    return []


def read_any_number(text: str) -> list[dict[str, Any]]:
    """HTCondor reads a number that it does not know as a FutureEvent, but as a job's only below 100."""
    if not re.match(r"[1-9][0-9][0-9] ", text):
        return read(text)
    number = text[:3]
    events = read(UNUSED_NUMBER + text[3:])
    for event in events:
        event["ad"]["EventTypeNumber"] = int(number)
        event["text"] = number + event["text"][3:]
    return events


class Follower:
    def __init__(self, path: str, files: list[FileIO]) -> None:
        self.path = path
        self.writer = pwd.getpwnam("condor").pw_uid
        self.files = {identity(file.fileno()): file for file in files}
        """The log comes last. Rotated files stay open, since a daemon may add an event just too late."""

    def drain(self) -> None:
        newest = list(self.files)[-1]
        present = self.files if identity(self.path) == newest else self.open_all()
        # Rotation drops the oldest file first. While this one is there, so are all that came after it.
        if newest not in present:
            self.give_up("was removed, or rotated too often to be followed")
        known = present | self.files  # Those that were open already keep their position.
        for key in self.files | present:
            for text in self.new_events(known[key]):
                self.send(text)
        self.files = {key: known[key] for key in present}
        self.check_writable(list(self.files.values())[-1])

    def open_all(self) -> dict[tuple[int, int] | None, FileIO]:
        """The rotated files and the log, oldest first."""
        while True:
            current, found = identity(self.path), {}
            numbers = range(1, len(os.listdir(os.path.dirname(self.path))) + 2)
            for suffix in ("", ".old", *(f".{number}" for number in numbers)):
                with suppress(FileNotFoundError):
                    file = FileIO(self.path + suffix)
                    found[identity(file.fileno())] = file
            if identity(self.path) == current:
                return dict(reversed(found.items()))

    def new_events(self, file: FileIO) -> Iterator[str]:
        if os.fstat(file.fileno()).st_size < file.tell():
            self.give_up("was truncated")
        unfinished = b""
        polls = 0
        while polls < PATIENCE_POLLS:
            *events, unfinished = (unfinished + file.readall()).split(EVENT_END)
            for event in events:
                yield (event + EVENT_END).decode(errors="replace")
            if not unfinished:
                return
            self.check_writable(file)
            polls = 0 if events else polls + 1
            time.sleep(POLL_SECONDS)
        self.give_up(f"ends in an unfinished event, {unfinished[:200]!r}")

    def send(self, text: str) -> None:
        events = read_any_number(text)
        # An event that was cut short runs into the next one.
        if len(events) != 1 or len(EVENT_START.findall(text)) != 1:
            self.give_up(f"holds an event that cannot be read, {text[:200]!r}")
        if events[0]["ad"].get("Cluster", -1) > 0:  # The log's header belongs to no job.
            print(json.dumps(events[0], default=plain))

    def check_writable(self, file: FileIO) -> None:
        if not os.statvfs(file.fileno()).f_bavail:
            self.give_up("is on a full disk")
        os.seteuid(self.writer)
        try:
            with suppress(FileNotFoundError):  # It is being rotated.
                os.close(os.open(self.path, os.O_WRONLY | os.O_NONBLOCK))
        except OSError as error:
            self.give_up(f"cannot be written ({error.strerror})")
        finally:
            os.seteuid(0)

    def give_up(self, cause: str) -> NoReturn:
        sys.exit(f"{self.path} {cause}, so events may be lost.")


def main() -> None:
    program, path, *inherited = sys.argv
    follower = Follower(path, [FileIO(int(number)) for number in inherited] or [FileIO(path)])
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
    while True:
        asked = bool(select.select([0], [], [], POLL_SECONDS)[0])
        requests = os.read(0, 4096) if asked else b""
        if asked and not requests:
            return
        follower.drain()
        sys.stdout.write('{"synced": true}\n' * requests.count(b"\n"))
        sys.stdout.flush()
        if signal.sigtimedwait({signal.SIGUSR1}, 0):
            descriptors = [file.fileno() for file in follower.files.values()]
            for descriptor in descriptors:
                os.set_inheritable(descriptor, True)
            os.execv(program, [program, path, *map(str, descriptors)])


if __name__ == "__main__":
    main()
