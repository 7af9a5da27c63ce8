"""A pool's state at one moment, as far as its nodes will tell. It stays in memory, since it holds secrets."""

import base64
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from containers.concurrency import MAX_THREADS, attempt
from containers.condor.node import SIGNING_KEY, TOKEN, CondorNode
from containers.errors import HarnessError
from containers.node import Node
from containers.samba.controller import DomainController
from harness.timeline.monitor import Monitor

# Real seconds. A frozen daemon never answers, and a frozen node does not even time out.
COMMAND_TIMEOUT = 10
PATIENCE = 2 * COMMAND_TIMEOUT + 5
MAX_USER_LOGS = 500
MAX_FILE_MEGABYTES = 32

_SECRET_PATHS = re.compile(
    r"^(?:\w+\.)*(?:SEC_PASSWORD_(?:FILE|DIRECTORY)|SEC_TOKEN_POOL_SIGNING_KEY_FILE|"
    r"SEC_TOKEN_(?:SYSTEM_)?DIRECTORY|\w+_KEYFILE|\w+_(?:PASSWORD|SECRET)_FILE) = (.+)",
    re.IGNORECASE | re.MULTILINE,
)
_USER_LOGS = re.compile(r'^(?:UserLog|DAGManNodesLog) = "(/(?!dev/null).+)"$', re.MULTILINE)
_ATTRIBUTE = "condor_chaos_snapshot"


@dataclass(frozen=True)
class Snapshot:
    monitor: Monitor
    time: datetime
    active_faults: list[str]
    files: dict[str, str]
    """Text by its path in a bundle."""
    secrets: list[bytes]
    missing: list[str]

    def __repr__(self) -> str:
        return f"Snapshot({self.time})"

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """An error that is sent to another process goes without it."""
        return type(None), ()


def take_snapshot(monitor: Monitor) -> Snapshot:
    """Also brings the timeline up to date. Whatever cannot be read is listed as missing."""
    time, faults = monitor.timeline.now(), [fault for fault, _ in monitor.active_faults]
    reading = _Reading(monitor)
    reading.run()
    # Copies, because a step that hangs may still add to them.
    return Snapshot(monitor, time, faults, dict(reading.files), [*reading.secrets], sorted(reading.missing))


def preserve(monitor: Monitor, error: BaseException | None) -> None:
    """Attach the pool's state to an error, before healing or removal changes it. Only the first counts."""
    if error and not isinstance(error, KeyboardInterrupt) and not preserved(error):
        vars(error)[_ATTRIBUTE] = take_snapshot(monitor)


def preserved(error: BaseException | None) -> Snapshot | None:
    return next((vars(link)[_ATTRIBUTE] for link in chain(error) if _ATTRIBUTE in vars(link)), None)


def chain(error: BaseException | None) -> Iterator[BaseException]:
    """The error, then those that were being handled when it was raised."""
    while error:
        yield error
        error = error.__context__


class _Reading:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self.files: dict[str, str] = {}
        self.secrets: list[bytes] = []
        self.missing: list[str] = []

    def run(self) -> None:
        executor = ThreadPoolExecutor(MAX_THREADS)
        pending = {executor.submit(attempt, step): subject for subject, step in self._steps()}
        while done := wait(pending, PATIENCE, FIRST_COMPLETED).done:
            for future in done:
                subject = pending.pop(future)
                if error := future.result():
                    self._lack(subject, error)
        executor.shutdown(wait=False, cancel_futures=True)
        for subject in pending.values():
            self._lack(subject, f"No answer for {PATIENCE} s.")

    def _steps(self) -> Iterator[tuple[str, Callable[[], object]]]:
        """Ads come first, since they change soonest."""
        nodes = list(self._monitor.nodes.values())
        for node in nodes:
            daemons = node.daemons if isinstance(node, CondorNode) else []
            if "SCHEDD" in daemons:
                yield f"The job ads and user logs of {node}", partial(self._read_jobs, node)
            if "COLLECTOR" in daemons:
                yield f"The slot ads of {node}", partial(self._read_slots, node)
        for node in nodes:
            yield f"The config, processes and latest log lines of {node}", partial(self._read_host, node)
        yield "The latest job events", self._monitor.drain_events

    def _read_jobs(self, node: Node) -> None:
        node.check_alive()
        queue = self._save(node, "queue.ads", ["condor_q", "-allusers", "-long"])
        history = self._save(node, "history.ads", ["condor_history", "-long"])
        if queue is None:  # The schedd's own file is the next best thing.
            path = node.run(["condor_config_val", "JOB_QUEUE_LOG"], timeout=COMMAND_TIMEOUT).stdout.strip()
            self._save(node, "job_queue.log", ["cat", "--", path])
        # With no answer from the schedd, only its file names the logs of the queued jobs.
        journal = self.files.get(f"nodes/{node}/job_queue.log", "")
        paths = _USER_LOGS.findall(f"{queue or ''}\n{history or ''}")
        paths += re.findall(r'^103 \S+ UserLog "(/(?!dev/null).+)"$', journal, re.MULTILINE)
        paths += [f"{path.removesuffix('.log')}.out" for path in paths if path.endswith(".dagman.log")]
        self._save_user_logs(node, list(dict.fromkeys(map(posixpath.normpath, paths))))

    def _save_user_logs(self, node: Node, paths: list[str]) -> None:
        if paths[MAX_USER_LOGS:]:
            self._lack(f"{len(paths) - MAX_USER_LOGS} user logs of {node}", f"Only {MAX_USER_LOGS} are kept.")
        found = _fetch(node, paths[:MAX_USER_LOGS])
        for path in paths[:MAX_USER_LOGS]:
            name = f"nodes/{node}/user-logs/{path.lstrip('/')}"
            if path in found:
                self.files[name] = found[path].decode(errors="replace")
            else:
                self._lack(name, f"It is absent, unreadable or larger than {MAX_FILE_MEGABYTES} MB.")

    def _read_slots(self, node: Node) -> None:
        node.check_alive()
        if self._save(node, "slots.ads", ["condor_status", "-long"]) is not None:
            others = ["-any", "-constraint", 'MyType != "Machine"']
            self._save(node, "daemons.ads", ["condor_status", "-long", *others])

    def _read_host(self, node: Node) -> None:
        if isinstance(node, DomainController):
            domain = node.domain
            passwords = (*domain.user_passwords.values(), *domain.machine_passwords.values())
            self.secrets += [password.encode() for password in (*passwords, domain.administrator_password)]
        node.check_alive()
        # Numeric ids: looking names up would hang during a domain outage.
        self._save(node, "processes.txt", ["ps", "-eww", "--forest", "-o", "pid,uid,stat,etime,args"])
        if isinstance(node, CondorNode):
            config = self._save(node, "config.txt", ["condor_config_val", "-dump", "-expand"]) or ""
            self._save(node, "config-sources.txt", ["condor_config_val", "-summary"])
            self.secrets += _fetch(node, sorted({SIGNING_KEY, TOKEN, *_secret_paths(config)})).values()
            self._monitor.sync_logs(node.name)
        if not isinstance(node, CondorNode) or node.member:
            for path, content in _fetch(node, ["/var/log/samba"]).items():
                self.files[f"nodes/{node}/samba/{posixpath.basename(path)}"] = content.decode(
                    errors="replace"
                )

    def _save(self, node: Node, name: str, command: list[str]) -> str | None:
        path = f"nodes/{node}/{name}"
        try:
            self.files[path] = node.run(command, timeout=COMMAND_TIMEOUT).stdout
        except HarnessError as error:
            self._lack(path, error)
        return self.files.get(path)

    def _lack(self, subject: str, reason: object) -> None:
        self.missing.append(f"{subject}: {' '.join(str(reason).split())}")


def _secret_paths(config: str) -> Iterable[str]:
    values = (value.strip() for listed in _SECRET_PATHS.findall(config) for value in listed.split(","))
    return (value for value in values if value.startswith("/"))


def _fetch(node: Node, paths: Sequence[str]) -> dict[str, bytes]:
    """Those of the files that exist, and the files directly inside those that are folders."""
    if not paths:
        return {}
    chosen = ["-maxdepth", "1", "-type", "f", "-size", f"-{MAX_FILE_MEGABYTES + 1}M"]
    printed = ["-exec", "base64", "{}", ";", "-printf", r"\0%p\0"]
    command = ["find", "-L", *paths, *chosen, *printed]
    fields = node.run(command, check=False, timeout=COMMAND_TIMEOUT).stdout.split("\0")
    return {path: base64.b64decode(text) for text, path in zip(fields[::2], fields[1::2], strict=False)}
