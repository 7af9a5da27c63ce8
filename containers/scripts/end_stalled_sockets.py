#!/usr/bin/python3 -IS
"""end_stalled_sockets.py RATE: ends each stalled TCP connection at the pool time at which the kernel would.

The kernel's timers do not follow a fast clock. This replays its rules from each socket's own settings.
"""

from __future__ import annotations

import ctypes
import errno
import fcntl
import glob
import math
import os
import select
import socket
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

# By number, since a Python that was built for older kernels has no os.pidfd_open.
PIDFD_OPEN = 434
PIDFD_GETFD = 438
TCP_REPAIR = 19
ESTABLISHED = 1
# The kernel's default of 15 retransmissions takes this long.
RETRANSMIT_SECONDS = 924.6
SCAN_POOL_SECONDS = 10
UNUSED_PORT = 9

Endpoint = tuple[str, int]

libc = ctypes.CDLL(None, use_errno=True)


@dataclass
class Timers:
    """One look at a socket. Its settings are taken as pool seconds; its ages are converted to them."""

    keepalive_idle: float
    keepalive_interval: float
    keepalive_count: int
    user_timeout: float
    since_heard: float
    unacknowledged: bool
    bytes_acknowledged: int


@dataclass
class History:
    heard: float
    """When the peer last answered, counting the keepalives that the kernel would have sent."""
    stalled: float | None = None
    """When data was first seen waiting for its acknowledgement."""
    bytes_acknowledged: int = 0


def deadline(timers: Timers, history: History) -> float:
    """When the kernel gives up if the peer stays silent."""
    if history.stalled is not None:
        return history.stalled + (timers.user_timeout or RETRANSMIT_SECONDS)
    probes = timers.keepalive_count
    if timers.user_timeout:
        probes = max(1, math.ceil((timers.user_timeout - timers.keepalive_idle) / timers.keepalive_interval))
    return history.heard + timers.keepalive_idle + probes * timers.keepalive_interval


def read_timers(connection: socket.socket, rate: float) -> Timers:
    def option(name: int) -> int:
        return connection.getsockopt(socket.IPPROTO_TCP, name)

    info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 128)
    data_age, acknowledgement_age, bytes_acknowledged = struct.unpack_from("=II60xQ", info, 52)
    keeps_alive = connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
    return Timers(
        keepalive_idle=option(socket.TCP_KEEPIDLE) if keeps_alive else sys.maxsize,
        keepalive_interval=option(socket.TCP_KEEPINTVL),
        keepalive_count=option(socket.TCP_KEEPCNT),
        user_timeout=option(socket.TCP_USER_TIMEOUT) / 1000,
        since_heard=min(data_age, acknowledgement_age) / 1000 * rate,
        unacknowledged=bool(queued_bytes(connection)),
        bytes_acknowledged=bytes_acknowledged,
    )


def queued_bytes(connection: socket.socket) -> int:
    return int(struct.unpack("I", fcntl.ioctl(connection, termios.TIOCOUTQ, b"\0" * 4))[0])


def connections(owners: dict[str, tuple[int, int]]) -> Iterator[tuple[str, socket.socket]]:
    """A short-lived copy of each established socket, by inode."""
    with open("/proc/net/tcp") as table:
        inodes = [row[9] for row in map(str.split, table) if row[3] == f"{ESTABLISHED:02}"]
    if not all(inode in owners for inode in inodes):
        owners.update(find_owners())
    for inode in inodes:
        try:
            copy = borrow(*owners[inode])
        except (KeyError, OSError):  # It was closed, or passed to another process.
            owners.pop(inode, None)
            continue
        with copy:
            if str(os.fstat(copy.fileno()).st_ino) == inode:
                yield inode, copy
            else:
                del owners[inode]


def find_owners() -> Iterator[tuple[str, tuple[int, int]]]:
    for path in glob.glob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if (target := os.readlink(path)).startswith("socket:["):
                _, _, pid, _, number = path.split("/")
                yield target[8:-1], (int(pid), int(number))


def system_call(*arguments: int) -> int:
    if (result := libc.syscall(*arguments)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)


def borrow(pid: int, number: int) -> socket.socket:
    process = system_call(PIDFD_OPEN, pid, 0)
    try:
        copy = system_call(PIDFD_GETFD, process, number, 0)
    finally:
        os.close(process)
    try:
        return socket.socket(fileno=copy)
    except OSError:
        os.close(copy)
        raise


def path_is_open(local: Endpoint, peer: Endpoint) -> bool:
    """A firewall may block either port of a connection, so each is tried with a harmless one."""
    return answers((local[0], 0), peer) and answers(local, (peer[0], UNUSED_PORT))


def answers(source: Endpoint, target: Endpoint) -> bool:
    with socket.socket() as probe:
        # In repair mode a socket may take a port that is in use.
        probe.setsockopt(socket.IPPROTO_TCP, TCP_REPAIR, 1)
        probe.bind(source)
        probe.setsockopt(socket.IPPROTO_TCP, TCP_REPAIR, 0)
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        # It resets in place of the handshake's last step, so a daemon that listens there sees nothing.
        probe.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, 1)
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        probe.settimeout(0.01)
        return probe.connect_ex(target) in (0, errno.ECONNREFUSED)


def scan(
    histories: dict[str, History], owners: dict[str, tuple[int, int]], rate: float
) -> dict[str, History]:
    kept = {}
    for inode, connection in connections(owners):
        with suppress(OSError):  # It ended while being looked at.
            now, timers = time.monotonic() * rate, read_timers(connection, rate)
            history = kept[inode] = histories.get(inode) or History(-math.inf)
            history.heard = max(history.heard, now - timers.since_heard)
            # With a one-way partition the peer is still heard, so only progress shows that data gets through.
            stalled = timers.unacknowledged and timers.bytes_acknowledged == history.bytes_acknowledged
            history.bytes_acknowledged = timers.bytes_acknowledged
            history.stalled = (history.stalled or now) if stalled else None
            peer, local = connection.getpeername(), connection.getsockname()
            if (stalled or now >= history.heard + timers.keepalive_idle) and path_is_open(local, peer):
                history.heard, history.stalled = now, None
            elif now >= deadline(timers, history):
                selection = ["src", "{}:{}".format(*local), "dst", "{}:{}".format(*peer)]
                subprocess.run(["ss", "--kill", "--tcp", *selection], capture_output=True)
    return kept


def main() -> None:
    if sys.argv[1] == "--trial":
        with socket.socket() as own:
            borrow(os.getpid(), own.fileno()).close()
            own.setsockopt(socket.IPPROTO_TCP, TCP_REPAIR, 1)
        return
    rate = float(sys.argv[1])
    histories: dict[str, History] = {}
    owners: dict[str, tuple[int, int]] = {}
    while not select.select([0], [], [], max(0.05, SCAN_POOL_SECONDS / rate))[0]:
        histories = scan(histories, owners, rate)


if __name__ == "__main__":
    main()
