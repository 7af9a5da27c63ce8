#!/usr/bin/python3 -IS
"""reachable.py ADDRESS:PORT...: prints how each takes a TCP connection: open, refused or silent."""

import errno
import selectors
import socket
import sys

# Both ends share one kernel, which answers in microseconds however busy the machine is.
SILENCE_SECONDS = 0.3
ANSWERS = {0: "open", errno.ECONNREFUSED: "refused"}


def main() -> None:
    outcomes = {}
    with selectors.DefaultSelector() as selector:
        for target in sys.argv[1:]:
            address, port = target.split(":")
            probe = socket.socket()
            probe.setblocking(False)
            outcomes[target] = probe.connect_ex((address, int(port)))
            if outcomes[target] == errno.EINPROGRESS:
                selector.register(probe, selectors.EVENT_WRITE, (probe, target))
        while selector.get_map() and (answers := selector.select(SILENCE_SECONDS)):
            for key, _ in answers:
                probe, target = key.data
                selector.unregister(probe)
                outcomes[target] = probe.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
    print(*(ANSWERS.get(outcome, "silent") for outcome in outcomes.values()))


if __name__ == "__main__":
    main()
