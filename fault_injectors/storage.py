"""Faults in a host's folders and disks."""

from dataclasses import dataclass, field
from functools import cached_property

from containers.condor.node import CondorNode
from containers.errors import HarnessError, InvalidInput
from containers.features import APPEND_ONLY
from containers.node import DEFAULT_TIMEOUT, Node
from fault_injectors.contract import Fault, Undo


def resolve_folder(node: Node, where: str) -> str:
    """The real path behind `where`: a path, or a knob in the node's own config."""
    path = str(where)
    if not path.startswith("/"):
        if not isinstance(node, CondorNode):
            raise InvalidInput(f"{node} has no HTCondor config to look up {where!r} in. Give a full path.")
        path = node.param(path)
    result = node.run(["realpath", "--canonicalize-existing", "--", f"{path}/"], check=False)
    if result.returncode:
        raise InvalidInput(f"There is no folder {path} on {node}.")
    return result.stdout.removesuffix("\n")


@dataclass
class _FolderFault(Fault):
    where: str = "EXECUTE"

    @cached_property
    def _path(self) -> str:
        return resolve_folder(self.node, self.where)

    def touches(self) -> set[str]:
        return {f"{self._path} on {self.node}"}

    def _require_own_disk(self) -> str:
        """Its mount point. The root file system is the host's disk, and /run holds the harness's files."""
        kind, mount = self.node.run(["df", "--output=fstype,target", self._path]).stdout.split(maxsplit=4)[3:]
        if kind != "tmpfs" or mount.startswith(("/run", "/dev", "/proc", "/sys")):
            disks = ", ".join(path for path in self.node.tmpfs if path != "/run")
            raise InvalidInput(f"{self} needs a folder on one of the node's own disks: {disks}.")
        return mount.strip()

    def _hold_space(self, undo: Undo, which: str) -> None:
        holder = self.node.spawn(["hold_space.py", which, self._path])
        undo.add(holder.status_event.wait, DEFAULT_TIMEOUT)
        undo.add(holder.shutdown_write)
        holder.settimeout(DEFAULT_TIMEOUT)
        if not holder.makefile().readline():
            raise HarnessError(f"{self} could not hold the space: {holder.makefile_stderr().read().decode()}")


@dataclass
class UnwritableDirectory(_FolderFault):
    """The folder has mode 555. Root can still write there; HTCondor's daemons and users cannot."""

    def inject(self, undo: Undo) -> None:
        undo.add(self.node.run, ["chmod", self._stat("%a"), self._path])
        self.node.run(["chmod", "555", self._path])

    def probe(self) -> bool:
        owner = self._stat("%U")
        writer = "nobody" if owner == "root" else owner
        return not self.node.succeeds(["test", "-w", self._path], user=writer)

    def _stat(self, field: str) -> str:
        return self.node.run(["stat", f"--printf={field}", self._path]).stdout


@dataclass
class FullDisk(_FolderFault):
    """The folder's disk is full, and space that is freed is taken again."""

    settle_seconds = 30

    def touches(self) -> set[str]:
        return {f"the free space of {self._require_own_disk()} on {self.node}"}

    def validate(self) -> None:
        self._require_own_disk()

    def inject(self, undo: Undo) -> None:
        self._hold_space(undo, "free")

    def probe(self) -> bool:
        # Larger than the odd page that a daemon has just freed.
        trial = f"{self._path}/.write-trial"
        result = self.node.run(["dd", "if=/dev/zero", f"of={trial}", "bs=1M", "count=1"], check=False)
        self.node.run(["truncate", "--no-create", "--size=0", trial])
        self.node.run(["rm", "-f", trial], check=False)
        return "No space left" in result.stderr


@dataclass
class UndeletableSandboxes(_FolderFault):
    """Jobs' dir_N folders cannot be removed from EXECUTE, even by root, and their files' space is not freed.

    The folder is append-only, and a process holds the files open as a stuck virus scanner would.
    """

    where: str = field(default="EXECUTE", init=False, repr=False)

    def validate(self) -> None:
        if "LINUX_IMMUTABLE" not in self.node.capabilities:
            raise InvalidInput(f"{self} needs an execute node.")
        self._require_own_disk()
        APPEND_ONLY.require(self.node)

    def inject(self, undo: Undo) -> None:
        self._hold_space(undo, "sandboxes")
        undo.add(self.node.run, ["chattr", "-a", self._path])
        self.node.run(["chattr", "+a", self._path])

    def probe(self) -> bool:
        trial = f"{self._path}/.removal-trial"
        self.node.run(["mkdir", "--parents", trial])
        return not self.node.succeeds(["rmdir", trial])
