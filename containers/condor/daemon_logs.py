"""Reading a node's daemon logs, a piece at a time."""

import json

from containers.condor.node import CondorNode


class LogReader:
    def __init__(self, node: CondorNode) -> None:
        self._node = node
        self._offsets: dict[str, int] = {}
        self._named_logs: set[str] = set()
        self._config_seen = -1

    def include(self, path: str) -> None:
        """Also read this log, which may lie outside the node's LOG folder."""
        self._named_logs.add(path)

    def new_lines(self, wait_for: str = "", wait: float = 0) -> list[tuple[str, str]]:
        """(path, line) for each new line, after waiting up to `wait` seconds for that log to grow."""
        self._find_moved_logs()
        request = {
            "folder": self._node.log_folder,
            "extra": list(self._named_logs),
            "offsets": self._offsets,
            "wait_for": wait_for,
            "wait": wait,
        }
        answer = json.loads(self._node.run(["read_logs.py"], stdin=json.dumps(request)).stdout)
        self._offsets = answer["offsets"]
        return [(path, line) for path, text in answer["gained"] for line in text.split("\n")]

    def _find_moved_logs(self) -> None:
        """If such a log were first read when a test names it, its old lines would pass for news."""
        if self._config_seen != self._node.reconfigurations:
            self._config_seen = self._node.reconfigurations
            knobs = [f"{daemon}_LOG" for daemon in (*self._node.daemons, "SHADOW", "STARTER", "SHARED_PORT")]
            paths = self._node.run(["condor_config_val", *knobs], check=False).stdout.splitlines()
            self._named_logs.update(path for path in paths if path.startswith("/") and path != "/dev/null")
