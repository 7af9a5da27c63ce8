"""One host of a pool: its container, and commands and files on it."""

import functools
import logging
import re
import shlex
import threading
import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from textwrap import indent
from typing import Any, Self

import paramiko
from docker.errors import APIError, NotFound
from docker.models.containers import Container
from docker.types import LogConfig

from containers.archive import File, pack, packaged
from containers.concurrency import ticks
from containers.control.channel import AUTHORIZED_KEY, Channel
from containers.engine import engine, engine_errors, engine_facts, new_client
from containers.errors import CommandFailed, CommandTimedOut, HarnessError, InvalidInput, Unsupported
from containers.network import Network
from containers.ownership import owner_labels
from containers.scrub import TextScrubber

SCRIPTS = "/run/chaos/bin"
DEFAULT_TIMEOUT = 60.0
# Any host that is up refuses it, whatever its daemons are doing.
UNUSED_PORT = 9

# What root daemons need to act for other users.
CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID"]
# For sshd. Red Hat's ends a session that it cannot report to the audit log.
CAPABILITIES += ["AUDIT_WRITE", "SYS_CHROOT"]
# For the routes and the network faults.
CAPABILITIES += ["NET_ADMIN"]

Command = str | Sequence[str | PathLike[str]]

# For a bundle, which gets the latest ones.
MAX_COMMANDS_KEPT = 20_000

_logger = logging.getLogger("condor_chaos.commands")
_NO_SUCH_USER = "as-user: no such user\n"


@functools.cache
def _scripts() -> dict[str, File]:
    return packaged(Path(__file__).parent / "scripts", into=SCRIPTS)


@dataclass(frozen=True)
class CommandResult:
    """How a command on a node ended, and what it printed."""

    returncode: int
    stdout: str
    stderr: str

    def refused_with(self, *complaints: str) -> bool:
        """Tell a probe whether it failed in those words. Any other failure proves nothing, and raises."""
        words = f"{self.stdout}{self.stderr}".strip()
        if self.returncode and not any(complaint in words for complaint in complaints):
            raise HarnessError(f"A probe expected success or {complaints[0]!r}, and got: {words}")
        return bool(self.returncode)


class Node:
    """One host of a pool, which runs commands and holds files."""

    def __init__(self, name: str, image: str, network: "Network[Node]", disk_mb: int = 64) -> None:
        # A connection for each node, since an SSH server allows only ten streams on one.
        with engine_errors(f"take a connection for {name}"):
            self._client = new_client(engine().api.api_version)
        self.name = name
        self.image = image
        self.hostname = network.hostnames[name][0]
        self.network = network
        network.nodes[name] = self
        self.capabilities = list(CAPABILITIES)
        self.devices: list[str] = []
        self.security_options: list[str] = []
        self.has_cgroup_namespace = False
        self.tmpfs: dict[str, str] = {}
        self.shared_disks: dict[str, str] = {}
        self.on_fast_clock = False
        self.clock_offset = 0.0
        """By how many pool seconds a fault has set its clock ahead."""
        self.secrets: set[bytes] = set()
        """They are noted as they are put on the node, which may be dead when its output must lose them."""
        self.command_log: deque[str] = deque(maxlen=MAX_COMMANDS_KEPT)
        self._disk_mb = disk_mb
        self._container: Container | None = None
        self._channel: Channel | None = None
        self._lifecycle = threading.Lock()
        self._started = self._stopped = False
        self.add_disk("/run")
        self.add_disk("/home")
        self.add_disk("/tmp", mode=0o1777)

    def __repr__(self) -> str:
        return self.name

    @property
    def container_name(self) -> str:
        """What the engine calls the node's container."""
        return f"{self.network.name}-{self.name}"

    @property
    def address(self) -> str:
        """The IPv4 address that the other nodes see."""
        return self.network.addresses[self.name]

    @property
    def peers(self) -> dict[str, str]:
        """The addresses of the pool's other nodes, by name."""
        return {name: address for name, address in self.network.addresses.items() if name != self.name}

    def add_disk(self, path: str, mode: int = 0o755) -> None:
        """Mount a sized tmpfs there. It is fast, and can be filled without touching the host's disk."""
        self.tmpfs[path] = f"exec,size={self._disk_mb}m,mode={mode:o}"

    def start(self) -> Self:
        """Create, attach and start, with no pull and no proxy variables."""
        with self._lifecycle, engine_errors(f"start {self.name}"):
            if self._stopped:
                raise HarnessError(f"{self.name} was stopped before it started.")
            # Podman would look for its detach keys in the SSH stream.
            streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1, "detachKeys": ""}
            try:
                self._container = container = self._client.containers.create(self.image, **self._settings())
                self._channel = Channel(self.name, container.attach_socket(params=streams))
                container.start()
            except APIError as error:
                if missing := [device for device in self.devices if device in str(error.explanation)]:
                    raise Unsupported(f"The engine's host lacks {missing[0]}: {error.explanation}") from None
                raise
        self._channel.connect()
        self._started = True  # A command sent before the login would get no answer.
        self.upload(_scripts())
        return self

    def stop(self) -> None:
        """Remove the node's container, and return when it is gone."""
        with self._lifecycle, engine_errors(f"remove {self.name}"):
            self._stopped = True
            container, self._container = self._container, None
            try:
                if container:
                    with suppress(NotFound):
                        try:
                            container.remove(force=True, v=True)
                        except APIError as error:
                            if error.status_code != 409:  # Conflict: it is already removing itself.
                                raise
                            container.wait(condition="removed", timeout=DEFAULT_TIMEOUT)
            finally:
                if self._channel:
                    self._channel.close()
                self._client.close()

    def check_alive(self) -> None:
        """Raise if the node is not running, or its control channel is lost."""
        self._connected().check()

    def run(
        self,
        command: Command,
        user: str = "root",
        check: bool = True,
        timeout: float = DEFAULT_TIMEOUT,
        *,
        cwd: str | None = None,
        stdin: str | bytes = b"",
    ) -> CommandResult:
        """Run a bash string, or an argument list that no shell interprets. `timeout` is in real seconds."""
        arguments = _arguments(command)
        shown = command if isinstance(command, str) else shlex.join(arguments)
        # The harness's own scripts keep real time.
        if self.on_fast_clock and f"{SCRIPTS}/{arguments[0]}" not in _scripts():
            arguments = ["on-clock", *arguments]
        if cwd:
            arguments = ["env", f"--chdir={cwd}", "--", *arguments]
        if user != "root":
            arguments = ["as-user", user, *arguments]
        data = stdin.encode() if isinstance(stdin, str) else stdin
        began, ending = time.monotonic(), "got no answer"
        try:
            line = _shell_line(arguments)
            status, *output = self._connected().execute(line, data, timeout, self._check_peers)
            ending = f"was killed after {timeout:g} s" if status is None else f"exited with status {status}"
        finally:
            self._log_command(shown, f"as {user}, {ending} in {time.monotonic() - began:.3f} s")
        stdout, stderr = (stream.decode(errors="replace") for stream in output)
        if stderr == _NO_SUCH_USER:
            raise InvalidInput(f"Unknown user {user!r} on {self.name}.")
        if status is None or (check and status != 0):
            report = [f"On {self.name}, as {user}, this command {ending}:", indent(shown, "  ")]
            for title, text in (("stdout", stdout), ("stderr", stderr)):
                if text.strip():
                    report += [f"{title}:", indent(text[-4000:].rstrip(), "  ")]
            raise (CommandTimedOut if status is None else CommandFailed)(self._scrubbed("\n".join(report)))
        return CommandResult(status, stdout, stderr)

    def succeeds(self, command: Command, user: str = "root", timeout: float = DEFAULT_TIMEOUT) -> bool:
        """Tell whether the command exits with 0. One that could not run at all is an error, not a "no"."""
        result = self.run(command, user, check=False, timeout=timeout)
        if result.returncode in (126, 127):
            raise CommandFailed(f"On {self.name}, {command!r} could not run: {result.stderr.strip()}")
        return result.returncode == 0

    def wait_until(self, command: Command, what: str) -> None:
        """Repeat a set-up step until it succeeds. Giving up is an error, not a verdict."""
        for _ in ticks(DEFAULT_TIMEOUT, every=0.03):
            if not (result := self.run(command, check=False)).returncode:
                return
            self._check_peers()
        raise HarnessError(f"{self} waited {DEFAULT_TIMEOUT:g} s for {what}. {result.stderr[-1000:]}".strip())

    def reach(self, addresses: Iterable[str], ports: Sequence[int]) -> set[str]:
        """Give the answers that TCP connections from here get: "open", "refused" or "silent"."""
        targets = [f"{address}:{port}" for address in addresses for port in ports]
        return set(self.run(["reachable.py", *targets]).stdout.split())

    def spawn(self, command: Command) -> paramiko.Channel:
        """Start a command that keeps running, for the caller to talk to."""
        self._log_command(shlex.join(_arguments(command)), "as root, left running")
        return self._connected().spawn(_shell_line(_arguments(command)))

    def read_text(self, path: str | PathLike[str]) -> str:
        """Read a file as root."""
        return self.run(["cat", "--", path]).stdout

    def write_text(self, path: str | PathLike[str], text: str) -> None:
        """Write a file as root."""
        self.run(["dd", f"of={fspath(path)}", "bs=64K", "status=none"], stdin=text)

    def upload(self, files: Mapping[str, File | None], into: str = "/", user: str = "root") -> None:
        """Put many files on the node with one command. None stands for a folder."""
        self.run(["tar", "--extract", "--touch", "--same-permissions"], user, cwd=into, stdin=pack(files))

    def _log_command(self, command: str, ending: str) -> None:
        """Standard input is left out, since secrets travel that way."""
        if _logger.isEnabledFor(logging.DEBUG):
            _logger.debug("%s: %s (%s)", self.container_name, self._scrubbed(command), ending)
        self.command_log.append(f"{self.network.clock.now():%F %T.%f} {command} ({ending})\n")

    def _scrubbed(self, text: str) -> str:
        nodes = list(self.network.nodes.values())
        return TextScrubber(secret for node in nodes for secret in node.secrets.copy())(text)

    def _check_peers(self) -> None:
        """Whatever waits for a node that was lost would use up its time limit, and then blame this one."""
        for node in list(self.network.nodes.values()):
            if node._started and not node._stopped:
                node.check_alive()

    def _connected(self) -> Channel:
        if self._stopped or not (self._started and self._channel):
            raise HarnessError(f"{self.name} is not running: use nodes inside the pool's `with` block.")
        return self._channel

    def _settings(self) -> dict[str, Any]:
        address = engine().api.create_endpoint_config(ipv4_address=self.network.bridge_addresses[self.name])
        # Podman would fill each disk with the image's files, which Docker does not.
        starts_empty = ",notmpcopyup" if engine_facts().is_podman else ""
        return {
            "name": self.container_name,
            "hostname": self.hostname,
            "entrypoint": ["tini", "--", "sh", "-c", _scripts()[f"{SCRIPTS}/first-process"].content.decode()],
            "environment": {
                "AUTHORIZED_KEY": AUTHORIZED_KEY,
                "SCRIPTS": SCRIPTS,
                "HOSTS": self.network.hosts_file(),
            },
            "labels": owner_labels(),
            "use_config_proxy": False,
            # Together these end and remove the container when its owner's end of stdin closes.
            "stdin_open": True,
            "detach": False,
            "auto_remove": True,
            "log_config": LogConfig(type="none"),  # Its stdout is the SSH stream.
            "cap_drop": ["ALL"],
            "cap_add": self.capabilities,
            "devices": self.devices,
            "security_opt": self.security_options,
            "cgroupns": "private" if self.has_cgroup_namespace else None,
            "pids_limit": -1,  # Podman's default would limit how many jobs can run.
            "tmpfs": {path: options + starts_empty for path, options in self.tmpfs.items()},
            "volumes": [f"{disk}:{path}" for path, disk in self.shared_disks.items()],
            "network": self.network.name,
            "networking_config": {self.network.name: address},
            "dns": ["127.0.0.1"],
        }


def _arguments(command: Command) -> list[str]:
    if isinstance(command, str):
        return ["bash", "--norc", "-c", command]
    if not command:
        raise InvalidInput("The command is empty.")
    return [str(argument) for argument in command]


def _shell_line(arguments: list[str]) -> str:
    """SSH hands every command to a shell, so each argument is quoted for it."""
    if any(re.search("[\0\ud800-\udfff]", argument) for argument in arguments):
        raise InvalidInput(f"A command must be UTF-8 text with no NUL character, and is {arguments!r}.")
    return f"(exec {shlex.join(arguments)})"
