"""Faults in a host's folders and disks."""

from dataclasses import dataclass
from functools import cached_property

from containers.condor import CondorNode
from containers.errors import InvalidInput
from containers.node import Node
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
class UnwritableDirectory(Fault):
    """The folder has mode 555. Root can still write there; HTCondor's daemons and users cannot."""

    where: str = "EXECUTE"

    @cached_property
    def _path(self) -> str:
        return resolve_folder(self.node, self.where)

    def touches(self) -> set[str]:
        return {f"{self._path} on {self.node}"}

    def inject(self, undo: Undo) -> None:
        undo.add(self.node.run, ["chmod", self._stat("%a"), self._path])
        self.node.run(["chmod", "555", self._path])

    def probe(self) -> bool:
        owner = self._stat("%U")
        writer = "nobody" if owner == "root" else owner
        return not self.node.succeeds(["test", "-w", self._path], user=writer)

    def _stat(self, field: str) -> str:
        return self.node.run(["stat", f"--printf={field}", self._path]).stdout
