"""Faults in a host's folders and disks."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from containers.condor.node import CondorNode
from containers.errors import HarnessError, InvalidInput
from containers.features import APPEND_ONLY
from containers.node import DEFAULT_TIMEOUT, Node
from fault_injectors.contract import Endangered, Fault, Undo
from fault_injectors.daemons import revive_master, runs

SAME_DISK, SAME_FOLDER = "%d", "%d:%i"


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

    def validate(self) -> None:
        if str(self.where).upper() != "EXECUTE":
            return
        if not runs(self.node, "STARTD"):
            raise InvalidInput(f"{self} needs an execute node: no job on {self.node} uses EXECUTE.")
        listing = self.node.run(["condor_config_val", "-dump", "-expand", r"^SLOT\w*\d_EXECUTE$"]).stdout
        for knob, folder in re.findall(r"^(\w+) = (/.*)$", listing, re.MULTILINE):
            if resolve_folder(self.node, folder) != self._path:
                raise InvalidInput(f"{self} would miss the slots that use {knob}, which is {folder}.")

    def touches(self) -> set[str]:
        return {f"{self._path} on {self.node}"}

    def _affects(self, knob: str, aspect: str) -> bool:
        """Whether the knob's folder has the same `aspect`, a format of stat(1), as this fault's folder."""
        if not isinstance(self.node, CondorNode):
            return False
        command = ["stat", "--dereference", f"--format={aspect}", self._path, self.node.param(knob)]
        own, *other = self.node.run(command, check=False).stdout.split()
        return other == [own]

    def _unable_to_write(self, aspect: str) -> Endangered:
        """Any daemon exits if it cannot log. The schedd and negotiator do if they cannot save their state."""
        if self._affects("LOG", aspect):
            return [self.node]
        if self._affects("SPOOL", aspect):
            return [(self.node, name) for name in ("SCHEDD", "NEGOTIATOR") if runs(self.node, name)]
        return []

    def _revive_master_on_healing(self, undo: Undo) -> None:
        if isinstance(self.node, CondorNode) and self.node in self.endangers() and self.node.pids("master"):
            undo.add(revive_master, self.node)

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
    """The folder has mode 555, so only root can add or remove files. Those that are there stay writable.

    Running daemons already have their files in LOG, SPOOL and LOCK, so those need `warm_caches` to be set.
    """

    warm_caches: bool = field(default=False, kw_only=True, repr=False)

    def validate(self) -> None:
        super().validate()
        for knob in ("LOG", "SPOOL", "LOCK"):
            if not self.warm_caches and self._affects(knob, SAME_FOLDER):
                raise InvalidInput(
                    f"{self} would go unnoticed: the daemons go on writing to the files that they have in "
                    f"{knob}. Use FullDisk, or warm_caches=True to stop only new files."
                )

    def endangers(self) -> Endangered:
        return self._unable_to_write(SAME_FOLDER)

    def inject(self, undo: Undo) -> None:
        self._revive_master_on_healing(undo)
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
        super().validate()
        self._require_own_disk()

    def endangers(self) -> Endangered:
        return self._unable_to_write(SAME_DISK)

    def inject(self, undo: Undo) -> None:
        self._revive_master_on_healing(undo)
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
        super().validate()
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
