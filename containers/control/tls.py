"""A TLS connection that one thread reads while others write."""

import io
import selectors
import socket
import ssl
import threading
from collections.abc import Callable
from typing import Any

# A writer may take in the bytes that a reader is waiting for.
WAKE_INTERVAL = 0.1


class SharedTlsSocket(io.RawIOBase):
    """OpenSSL lets only one thread use a connection at a time, so no call may wait while it has its turn."""

    def __init__(self, connection: ssl.SSLSocket) -> None:
        self._connection = connection
        self._turn = threading.Lock()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._when_ready(lambda: self._connection.recv_into(buffer))

    def send(self, data: bytes) -> int:
        """Write the data, and return how many bytes were taken."""
        return self._when_ready(lambda: self._connection.send(data))

    def shutdown(self, how: int) -> None:
        """End the connection beneath TLS, which also ends a read that is waiting."""
        socket.socket.shutdown(self._connection, how)

    def _when_ready(self, call: Callable[[], int]) -> int:
        while True:
            try:
                with self._turn:
                    self._connection.setblocking(False)
                    return call()
            except ssl.SSLWantReadError:
                awaited = selectors.EVENT_READ
            except ssl.SSLWantWriteError:
                awaited = selectors.EVENT_WRITE
            with selectors.DefaultSelector() as selector:
                selector.register(self._connection, awaited)
                selector.select(WAKE_INTERVAL)
