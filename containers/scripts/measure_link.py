#!/usr/bin/python3 -IS
"""measure_link.py WHAT ADDRESS PORT AMOUNT: tries the link to a port on which nothing listens.

loss: how many of AMOUNT connections get no answer. delay: the quickest of AMOUNT answers, in seconds.
backlog: the bytes that are first seen waiting to leave, while up to AMOUNT are sent.
flood: the number of datagrams in which AMOUNT bytes were sent, at full speed.
"""

import errno
import fcntl
import socket
import struct
import sys
import termios
import time

# Below the second after which the kernel would try again.
SILENCE_SECONDS = 0.3
BATCH = 500
IP_RECVERR = 11
PAYLOAD = bytes(1200)

Target = tuple[str, int]


def loss(target: Target, count: int) -> int:
    lost = 0
    while count > 0 and not lost:
        probes = [socket.socket() for _ in range(min(count, BATCH))]
        for probe in probes:
            probe.setblocking(False)
            probe.connect_ex(target)
        time.sleep(SILENCE_SECONDS)
        # The first byte of TCP_INFO is the state, and 2 is SYN_SENT.
        lost = sum(probe.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1) == b"\2" for probe in probes)
        count -= BATCH
    return lost


def delay(target: Target, count: int) -> float:
    def once() -> float:
        with socket.socket() as probe:
            started = time.monotonic()
            probe.connect_ex(target)
            return time.monotonic() - started

    return min(once() for _ in range(count))


def backlog(target: Target, size: int) -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.setsockopt(socket.IPPROTO_IP, IP_RECVERR, 1)  # Or a full queue would drop them in silence.
        for _ in range(size // len(PAYLOAD)):
            try:
                sender.sendto(PAYLOAD, target)
            except OSError as error:
                if error.errno == errno.ENOBUFS:
                    return len(PAYLOAD)
                if error.errno != errno.ECONNREFUSED:  # That is the answer to an earlier one.
                    raise
            [waiting] = struct.unpack("I", fcntl.ioctl(sender, termios.TIOCOUTQ, bytes(4)))
            if waiting > 2 * len(PAYLOAD):
                return int(waiting)
    return 0


def flood(target: Target, size: int) -> int:
    count = size // len(PAYLOAD)
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for _ in range(count):
            sender.sendto(PAYLOAD, target)
    return count


if __name__ == "__main__":
    what, address, port, amount = sys.argv[1:]
    measure = {"loss": loss, "delay": delay, "backlog": backlog, "flood": flood}[what]
    print(measure((address, int(port)), int(amount)))
