"""Job events as the access point pushes them."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from containers.condor.event_log import event_log_settings, prepare_event_log
from containers.errors import HarnessError
from containers.node import Node

SYNC_TIMEOUT = 20


class EventStream:
    """Calls `on_event` with the ad and the text of each event. Make it before any job is submitted."""

    def __init__(self, node: Node, on_event: Callable[[dict[str, Any], str], None]) -> None:
        self._node = node
        self._on_event = on_event
        self._settings = prepare_event_log(node)
        self._session = node.spawn(["follow_events.py", self._settings.path])
        self._progress = threading.Condition()
        self._asked = self._answered = self._delivered = 0
        self._ending: str | None = None
        threading.Thread(target=self._receive, name=f"events of {node.name}", daemon=True).start()

    def check(self) -> None:
        """Raise if the follower has ended, as it does when an event may be lost."""
        if self._ending is not None:
            self._node.check_alive()
            raise HarnessError(f"The log follower on {self._node.name} has died. {self._ending}".strip())

    def check_config(self) -> None:
        """Raise if the daemons may be writing their events elsewhere by now."""
        if event_log_settings(self._node) != self._settings:
            raise HarnessError(f"The config of EVENT_LOG on {self._node} has changed, so events may be lost.")

    def sync(self) -> None:
        """Return once every event logged before this call has been delivered."""
        with self._progress:
            self._asked += 1
            ticket = self._asked
            with suppress(OSError, EOFError):  # A closed session shows as its ending.
                self._session.sendall(b"\n")
            delivered = None
            while delivered != self._delivered:  # A follower that works off a burst is not silent.
                delivered = self._delivered
                if self._progress.wait_for(
                    lambda: self._answered >= ticket or self._ending is not None, SYNC_TIMEOUT
                ):
                    break
            self.check()
            if self._answered < ticket:
                raise HarnessError(
                    f"The log follower on {self._node.name} has been silent for {SYNC_TIMEOUT} s."
                )

    def _receive(self) -> None:
        try:
            for line in self._session.makefile("rb"):
                message = json.loads(line)
                if "ad" in message:
                    self._on_event(message["ad"], message["text"])
                    self._delivered += 1
                    continue
                with self._progress:
                    self._answered += 1
                    self._progress.notify_all()
            ending = self._session.makefile_stderr("rb").read().decode(errors="replace")
        except Exception as error:
            ending = f"Its output could not be read: {error!r}"
        with self._progress:
            self._ending = ending
            self._progress.notify_all()
