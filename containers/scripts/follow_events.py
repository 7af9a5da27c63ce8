#!/usr/bin/python3 -I
"""Streams job events as JSON lines, read by the JobEventLog of the version under test.

Each line on stdin is answered with {"synced": true} once all that was logged before it has been sent.
On SIGUSR1 it starts again where it was, with the bindings that an upgrade has installed.
"""

import json
import os
import select
import signal
import sys
from collections.abc import Mapping

import htcondor2

POLL_SECONDS = 0.01


def plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)


class Follower:
    def __init__(self, path: str, sent: int) -> None:
        self.path = path
        self.sent, self.seen = sent, 0
        self.log: htcondor2.JobEventLog = None
        self.descriptor = self.size = 0

    def drain(self) -> None:
        try:
            current = os.stat(self.path).st_ino
        except FileNotFoundError:  # The first event creates it.
            current = None
        if self.log:
            self.read()
            if current in (None, os.fstat(self.descriptor).st_ino):
                return
            os.close(self.descriptor)  # Rotated, and read to its end.
            self.log.close()
            self.sent = self.seen = 0
        if current:
            self.descriptor, self.size = os.open(self.path, os.O_RDONLY), 0
            self.log = htcondor2.JobEventLog(self.path)
            self.read()

    def read(self) -> None:
        status = os.fstat(self.descriptor)
        if status.st_nlink == 0 or status.st_size < self.size:
            sys.exit(f"{self.path} was removed or truncated, so events may be lost.")
        if status.st_size > self.size:
            self.size = status.st_size
            for event in self.log.events(stop_after=0):
                self.seen += 1
                # The log's header belongs to no job.
                if self.seen > self.sent and event.get("Cluster", -1) > 0:
                    print(json.dumps({"ad": dict(event), "text": str(event)}, default=plain))


def main() -> None:
    path = htcondor2.param.get("EVENT_LOG") or sys.exit("EVENT_LOG is empty, and events are read from it.")
    if not os.path.isdir(os.path.dirname(path)):
        sys.exit(f"EVENT_LOG is {path}, in a folder that does not exist.")
    follower = Follower(path, sent=int(sys.argv[1]) if sys.argv[1:] else 0)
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
            os.execv(sys.argv[0], [sys.argv[0], str(follower.seen)])


if __name__ == "__main__":
    main()
