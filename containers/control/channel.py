"""The control channel: SSH to the `sshd -i` on a container's own stdin and stdout.

It needs no route to the node, so it outlives network faults, and the container ends when it closes.
"""

import logging
import selectors
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

import paramiko

from containers.control.stream import AttachedStream
from containers.errors import HarnessError

CONNECT_TIMEOUT = 60
CHUNK = 1 << 16
# Seconds between a slow command's checkups. Most commands end before their first.
CHECKUP_INTERVAL = 5
# paramiko signals stdout and stderr through one pipe with no lock, and can lose the signal of their end.
WAKE_INTERVAL = 0.1

_key = paramiko.ECDSAKey.generate()
AUTHORIZED_KEY = f"{_key.get_name()} {_key.get_base64()}"

# Whatever paramiko would log about a lost node reaches the caller as a HarnessError.
logging.getLogger(__name__).disabled = True


class Channel:
    """A channel runs commands in one node, as root."""

    def __init__(self, node_name: str, attached: Any) -> None:
        self._node_name = node_name
        self._stream = AttachedStream(attached)
        self._transport = paramiko.Transport(cast(Any, self._stream))
        self._transport.set_log_channel(__name__)
        self._transport.banner_timeout = self._transport.handshake_timeout = CONNECT_TIMEOUT

    def connect(self) -> None:
        """Log in to the node."""
        with self._connection_errors():
            self._transport.start_client(timeout=CONNECT_TIMEOUT)
            self._transport.auth_publickey("root", _key)

    def close(self) -> None:
        """Close the channel, which ends the container."""
        self._stream.close()
        self._transport.close()

    def check(self) -> None:
        """Raise HarnessError if the channel is lost."""
        if self._stream.ended or not self._transport.is_active():
            raise self._lost_channel("its SSH session broke down")

    def spawn(self, shell_line: str) -> paramiko.Channel:
        """Start a command, and return its session without waiting."""
        self.check()
        with self._connection_errors():
            session = self._transport.open_session(timeout=CONNECT_TIMEOUT)
            session.exec_command(shell_line)
        return session

    def execute(
        self, shell_line: str, stdin: bytes, timeout: float, checkup: Callable[[], None]
    ) -> tuple[int | None, bytes, bytes]:
        """Run a command, and return its status, stdout and stderr. The status is None after a timeout.

        A command that times out is killed. `checkup` raises if a slow one is no longer worth waiting for.
        """
        # sshd makes the shell a session leader, so its pid names all that the command starts.
        with self.spawn(f"echo $$; {shell_line}; exit $?") as session, self._connection_errors():
            finished, stdout, stderr = _exchange(session, stdin, time.monotonic() + timeout, checkup)
            if not finished and not stdout:
                session.settimeout(CONNECT_TIMEOUT)
                stdout = session.recv(CHUNK)
            leader, _, stdout = stdout.partition(b"\n")
            self.check()
            if finished:
                return session.exit_status, stdout, stderr
            with self.spawn(f"pkill -KILL --session {int(leader)}") as killer:
                killer.status_event.wait(CONNECT_TIMEOUT)
            return None, stdout, stderr

    @contextmanager
    def _connection_errors(self) -> Iterator[None]:
        try:
            yield
        except (paramiko.SSHException, EOFError, OSError, ValueError) as error:
            raise self._lost_channel(str(error) or type(error).__name__) from None

    def _lost_channel(self, reason: str) -> HarnessError:
        if self._stream.ended:  # Whatever paramiko says then is only a symptom.
            reason = "its container has ended, or the engine has stopped"
        stderr = self._stream.stderr.decode(errors="replace").strip()
        return HarnessError(f"Lost the control channel to {self._node_name}: {reason}.\n{stderr}".strip())


def _exchange(
    session: paramiko.Channel, stdin: bytes, deadline: float, checkup: Callable[[], None]
) -> tuple[bool, bytes, bytes]:
    """Feed and drain all three streams together, since any one of them can block the command."""
    stdout, stderr = bytearray(), bytearray()
    unsent, stdin_is_open = memoryview(stdin), True
    next_checkup = time.monotonic() + CHECKUP_INTERVAL
    with selectors.DefaultSelector() as selector:
        selector.register(session, selectors.EVENT_READ)
        while (left := deadline - time.monotonic()) > 0:
            ended = session.eof_received or session.closed
            while session.recv_ready():
                stdout += session.recv(CHUNK)
            while session.recv_stderr_ready():
                stderr += session.recv_stderr(CHUNK)
            if ended:
                return session.status_event.wait(left), bytes(stdout), bytes(stderr)
            if time.monotonic() >= next_checkup:
                checkup()
                next_checkup += CHECKUP_INTERVAL
            if unsent and session.send_ready():
                try:
                    unsent = unsent[session.send(bytes(unsent[:CHUNK])) :]
                except OSError:  # The command ended without reading it all.
                    unsent = unsent[:0]
            elif stdin_is_open and not unsent:
                session.shutdown_write()
                stdin_is_open = False
            else:
                selector.select(0.002 if unsent else min(left, WAKE_INTERVAL))
    return False, bytes(stdout), bytes(stderr)
