"""Reading what is new on a node: the lines that its daemons have logged, and which of them are running."""

import json
import re
from typing import NamedTuple

from containers.condor.node import CondorNode

_ROTATED = re.compile(r"\.(old|\d{8}T\d{6})$")
# A crash of a shadow or starter shows only in the logs of these.
_SOLE_WITNESSES = ("SCHEDD", "SHADOW", "STARTD", "STARTER")


class News(NamedTuple):
    """The daemons are listed before the logs are read, so one that is missing has had its last word."""

    daemons: dict[int, str]
    """The master, the daemons that it keeps running, and the starters, by pid."""
    lines: list[tuple[str, str]]
    """The path and text of each new line."""
    lost: list[str]
    """The logs that have gone before they were read to their end, and may have told of a crash."""


class LogReader:
    """Reads one node's daemon logs, a piece at a time."""

    def __init__(self, node: CondorNode) -> None:
        self._node = node
        self._offsets: dict[str, int] = {}
        self._named_logs: set[str] = set()
        self._config_seen = -1
        self._files: dict[str, str] = {}
        self._writers: dict[str, str] = {}

    def include(self, path: str) -> None:
        """Also read this log, which may lie outside the node's LOG folder."""
        self._named_logs.add(path)

    def writer_of(self, path: str) -> str:
        """Name the daemon that writes this log or its rotated or per-slot file, if that is known."""
        return next((daemon for log, daemon in self._writers.items() if f"{path}.".startswith(f"{log}.")), "")

    def read(self, wait_for: str = "", wait: float = 0) -> News:
        """Read on, after waiting up to `wait` seconds for the log `wait_for` to grow."""
        watched = {*self._node.daemons, "MASTER", "PROCD", "SHARED_PORT", "STARTER"}
        self._find_moved_logs(watched - {"PROCD"} | {"SHADOW"})
        request = {
            "folder": self._node.log_folder,
            "extra": list(self._named_logs),
            "offsets": self._offsets,
            "wait_for": wait_for,
            "wait": wait,
        }
        answer = json.loads(self._node.run(["read_logs.py"], stdin=json.dumps(request)).stdout)
        gone = [path for file, path in self._files.items() if file not in answer["files"]]
        self._offsets, self._files = answer["offsets"], answer["files"]
        return News(
            {pid: daemon for pid, daemon in answer["daemons"] if daemon in watched},
            [(path, line) for path, text in answer["gained"] for line in text.split("\n")],
            [path for path in gone if not _ROTATED.search(path) and self.writer_of(path) in _SOLE_WITNESSES],
        )

    def _find_moved_logs(self, daemons: set[str]) -> None:
        """If such a log were first read when a test names it, its old lines would pass for news."""
        if self._config_seen != self._node.reconfigurations:
            self._config_seen = self._node.reconfigurations
            config = self._node.run(["condor_config_val", "-dump", "-expand", "_LOG$"], check=False).stdout
            for stem, path in re.findall(r"^(?:\w+\.)*(\w+)_LOG = (/(?!dev/).+)", config, re.M | re.I):
                if stem.upper() in daemons:
                    self._named_logs.add(path)
                    self._writers[path] = stem.upper()
