"""A pool's state at one moment, as far as its nodes will tell. It stays in memory, since it holds secrets."""

import base64
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from containers.concurrency import MAX_THREADS, attempt
from containers.condor.node import CondorNode
from containers.errors import HarnessError
from containers.node import Node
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
# In an ad, or in the schedd's own file.
_USER_LOGS = re.compile(r'^(?:103 \S+ )?(?:UserLog|DAGManNodesLog) (?:= )?"(/(?!dev/null).+)"$', re.MULTILINE)
_ATTRIBUTE = "condor_chaos_snapshot"


@dataclass(frozen=True, repr=False)
class Snapshot:
    """What was read from a pool's nodes."""

    monitor: Monitor
    time: datetime
    active_faults: list[str]
    files: dict[str, str] = field(default_factory=dict)
    """Text by its path in a bundle."""
    missing: list[str] = field(default_factory=list)

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """An error that is sent to another process goes without it."""
        return type(None), ()

    def lack(self, subject: str, reason: object) -> None:
        """Note what could not be read."""
        self.missing.append(f"{subject}: {' '.join(str(reason).split())}")


@dataclass(frozen=True)
class NodeReading:
    """Puts one node's files into a snapshot."""

    node: Node
    snapshot: Snapshot

    def save(self, name: str, command: list[str]) -> str | None:
        """Keep the command's output under that name, and give it. A failure is noted, and gives None."""
        path = f"nodes/{self.node}/{name}"
        try:
            self.snapshot.files[path] = self.node.run(command, timeout=COMMAND_TIMEOUT).stdout
        except HarnessError as error:
            self.node.check_alive()  # Then it is missing as a whole.
            self.snapshot.lack(path, error)
        return self.snapshot.files.get(path)

    def keep(self, name: str, content: bytes) -> None:
        """Keep a file under that name."""
        self.snapshot.files[f"nodes/{self.node}/{name}"] = content.decode(errors="replace")

    def fetch(self, paths: Sequence[str]) -> dict[str, bytes]:
        """Read those of the files that exist, and the files directly inside those that are folders."""
        if not paths:
            return {}
        chosen = ["-maxdepth", "1", "-type", "f", "-size", f"-{MAX_FILE_MEGABYTES + 1}M"]
        printed = ["-exec", "base64", "{}", ";", "-printf", r"\0%p\0"]
        command = ["find", "-L", *paths, *chosen, *printed]
        fields = self.node.run(command, check=False, timeout=COMMAND_TIMEOUT).stdout.split("\0")
        return {path: base64.b64decode(text) for text, path in zip(fields[::2], fields[1::2], strict=False)}


def take_snapshot(monitor: Monitor, readers: Mapping[Node, Callable[[NodeReading], None]]) -> Snapshot:
    """Have each node read by its reader, and bring the timeline up to date. Nothing here raises."""
    snapshot = Snapshot(monitor, monitor.timeline.now(), [fault for fault, _ in monitor.active_faults])
    steps = {
        f"The state of {node}": partial(read, NodeReading(node, snapshot)) for node, read in readers.items()
    }
    executor = ThreadPoolExecutor(MAX_THREADS)
    pending = {executor.submit(attempt, step): subject for subject, step in steps.items()}
    pending[executor.submit(attempt, monitor.drain_events)] = "The latest job events"
    while done := wait(pending, PATIENCE, FIRST_COMPLETED).done:
        for future in done:
            subject = pending.pop(future)
            if error := future.result():
                snapshot.lack(subject, error)
    executor.shutdown(wait=False, cancel_futures=True)
    for subject in pending.values():
        snapshot.lack(subject, f"No answer for {PATIENCE} s.")
    # Copies, because a step that hangs may still add to them.
    files = dict(snapshot.files) | {
        f"nodes/{node}/commands.log": "".join(node.command_log.copy()) for node in readers
    }
    return Snapshot(monitor, snapshot.time, snapshot.active_faults, files, sorted(snapshot.missing))


def save_condor_state(node: CondorNode, reading: NodeReading) -> None:
    """Read the node's ads, which change soonest, and then its config and the secrets that this names."""
    if "SCHEDD" in node.daemons:
        _save_jobs(node, reading)
    if "COLLECTOR" in node.daemons and reading.save("slots.ads", ["condor_status", "-long"]) is not None:
        reading.save("daemons.ads", ["condor_status", "-long", "-any", "-constraint", 'MyType != "Machine"'])
    config = node.run(["condor_config_val", "-dump", "-expand"], check=False, timeout=COMMAND_TIMEOUT).stdout
    named = {path.strip() for paths in _SECRET_PATHS.findall(config) for path in paths.split(",")}
    node.secrets.update(reading.fetch(sorted(path for path in named if path.startswith("/"))).values())
    reading.keep("config.txt", config.encode())
    reading.save("config-sources.txt", ["condor_config_val", "-summary"])


def _save_jobs(node: CondorNode, reading: NodeReading) -> None:
    queue = reading.save("queue.ads", ["condor_q", "-allusers", "-long"])
    if queue is None:  # The schedd's own file is the next best thing.
        queue = reading.save("job_queue.log", ["sh", "-c", 'cat -- "$(condor_config_val JOB_QUEUE_LOG)"'])
    paths = _USER_LOGS.findall(f"{queue}\n{reading.save('history.ads', ['condor_history', '-long'])}")
    paths += [f"{path.removesuffix('.log')}.out" for path in paths if path.endswith(".dagman.log")]
    paths = list(dict.fromkeys(map(posixpath.normpath, paths)))
    if paths[MAX_USER_LOGS:]:
        reading.snapshot.lack(
            f"{len(paths) - MAX_USER_LOGS} user logs of {node}", f"Only {MAX_USER_LOGS} are kept."
        )
    found = reading.fetch(paths[:MAX_USER_LOGS])
    for path in paths[:MAX_USER_LOGS]:
        if path in found:
            reading.keep(f"user-logs{path}", found[path])
        else:
            reason = f"It is absent, unreadable or larger than {MAX_FILE_MEGABYTES} MB."
            reading.snapshot.lack(f"nodes/{node}/user-logs{path}", reason)


def preserve(error: BaseException | None, take: Callable[[], Snapshot]) -> None:
    """Attach the pool's state to an error, before healing or removal changes it. Only the first counts."""
    if error and not isinstance(error, KeyboardInterrupt) and not preserved(error):
        vars(error)[_ATTRIBUTE] = take()


def preserved(error: BaseException | None) -> Snapshot | None:
    """Give the state that was attached to the error, or to one that led to it."""
    return next((vars(link)[_ATTRIBUTE] for link in chain(error) if _ATTRIBUTE in vars(link)), None)


def chain(error: BaseException | None) -> Iterator[BaseException]:
    """Give the error, and then those that were being handled when it was raised."""
    while error:
        yield error
        error = error.__context__
