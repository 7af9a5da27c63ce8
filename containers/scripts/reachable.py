#!/usr/bin/python3 -IS
"""reachable.py ADDRESS...: prints those that answer a TCP connection, with a yes or with a refusal."""

import errno
import selectors
import socket
import sys

DISCARD_PORT = 9
# Both ends share one kernel, which answers in microseconds however busy the machine is.
SILENCE_SECONDS = 0.3


def main() -> None:
    with selectors.DefaultSelector() as selector:
        for address in sys.argv[1:]:
            probe = socket.socket()
            probe.setblocking(False)
            outcome = probe.connect_ex((address, DISCARD_PORT))
            if outcome == errno.EINPROGRESS:
                selector.register(probe, selectors.EVENT_WRITE, (probe, address))
            elif outcome in (0, errno.ECONNREFUSED):
                print(address)
        while selector.get_map() and (answers := selector.select(SILENCE_SECONDS)):
            for key, _ in answers:
                probe, address = key.data
                selector.unregister(probe)
                if probe.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) in (0, errno.ECONNREFUSED):
                    print(address)


if __name__ == "__main__":
    main()
