"""A container's stdin and stdout, presented as the socket that paramiko expects."""

import io
import socket
import ssl
import struct
from contextlib import suppress
from typing import Any

from containers.control.tls import SharedTlsSocket

_FRAME_HEADER = struct.Struct(">BxxxL")
_STDERR = 2


class AttachedStream:
    """The stream passes on the container's stdout, and keeps its stderr for error messages."""

    def __init__(self, attached: Any) -> None:
        self._attached = attached  # Owns the HTTP response, which closes the socket when it is collected.
        self._socket: socket.socket = getattr(attached, "_sock", attached)
        self._socket.settimeout(None)
        self._tls = SharedTlsSocket(self._socket) if isinstance(self._socket, ssl.SSLSocket) else None
        self._frames = io.BufferedReader(self._tls) if self._tls else self._socket.makefile("rb")
        self._stdout = bytearray()
        self._closed = False
        self.stderr = b""
        self.ended = False
        """This is set before paramiko closes its sessions, which looks as if their commands had ended."""

    def recv(self, size: int) -> bytes:
        """Wait for stdout and return up to `size` bytes, or none once the stream has ended."""
        while not self._stdout and not self.ended:
            try:
                self._read_frame()
            except (OSError, struct.error):
                self.ended = True
        data = bytes(self._stdout[:size])
        del self._stdout[:size]
        return data

    def _read_frame(self) -> None:
        source, length = _FRAME_HEADER.unpack(self._frames.read(_FRAME_HEADER.size))
        if source == _STDERR:
            self.stderr += self._frames.read(length)
        else:
            self._stdout += self._frames.read(length)

    def send(self, data: bytes) -> int:
        """Write to the container's stdin, and return how many bytes it took."""
        try:
            return (self._tls or self._socket).send(data)
        except OSError:
            self.ended = True
            raise

    def settimeout(self, _seconds: float) -> None:
        """Do nothing: paramiko would wake ten times a second per node, and close() already ends a read."""

    def close(self) -> None:
        """Close the connection, which also ends a read that is waiting."""
        self._closed = self.ended = True
        with suppress(OSError):
            (self._tls or self._socket).shutdown(socket.SHUT_RDWR)
        self._frames.close()
        # Left to the collector, it would flush a closed file, and newer Pythons print that error.
        self._attached._response.close()
        self._attached.close()
        self._socket.close()
