"""Faults in a host's accounts."""

from dataclasses import dataclass

from containers.archive import File
from containers.errors import unknown
from fault_injectors.contract import Fault, Undo

PASSWD = "/etc/passwd"


@dataclass
class MissingPasswdEntry(Fault):
    """The user's line is gone from /etc/passwd.

    Each starter is a new process and sees this at once. Daemons that already know the user keep their
    cached entry for 20 hours.
    """

    user: str

    def touches(self) -> set[str]:
        return {f"{self.user}'s account on {self.node}"}

    def validate(self) -> None:
        if self.user not in (entries := self._entries()):
            raise unknown(f"local user on {self.node}:", self.user, sorted(entries))

    def inject(self, undo: Undo) -> None:
        entries = self._entries()
        undo.add(self._restore, entries.pop(self.user))
        self._save(entries)

    def probe(self) -> bool:
        return not self.node.succeeds(["getent", "passwd", "--", self.user])

    def _entries(self) -> dict[str, str]:
        return {line.partition(":")[0]: line for line in self.node.read_text(PASSWD).splitlines()}

    def _restore(self, entry: str) -> None:
        self._save({**self._entries(), self.user: entry})

    def _save(self, entries: dict[str, str]) -> None:
        # Renamed into place, so that no look-up of another user meets half a file.
        self.node.upload({f"{PASSWD}.new": File("".join(f"{line}\n" for line in entries.values()).encode())})
        self.node.run(["mv", f"{PASSWD}.new", PASSWD])
