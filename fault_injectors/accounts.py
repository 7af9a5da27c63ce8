"""Faults in a host's accounts."""

from dataclasses import dataclass, field

from containers.archive import File
from containers.condor.node import CondorNode
from containers.errors import unknown
from containers.samba.domain import Domain
from fault_injectors.contract import Endangered, Fault, Undo, links
from fault_injectors.daemons import flush_caches, outwait_new_shadows, runs

PASSWD = "/etc/passwd"


@dataclass
class MissingPasswdEntry(Fault):
    """The user's line is gone from /etc/passwd. For a domain user, winbind there has no uid for them.

    Each starter is a new process and sees this at once. A schedd keeps the entry for 20 hours and hands it to
    its shadows, so it is made to forget unless `warm_caches` is set.
    """

    user: str
    warm_caches: bool = field(default=False, kw_only=True, repr=False)

    def touches(self) -> set[str]:
        # The faults that cut those links restart winbind, which would undo this one.
        domain = self._domain()
        controllers = domain.controllers if domain and self.user in domain.user_passwords else ()
        return {f"{self.user}'s account on {self.node}", *links(self.node, controllers)}

    def validate(self) -> None:
        if self.user not in (known := [*self._domain_users(), *sorted(self._entries())]):
            raise unknown(f"user on {self.node}:", self.user, known)

    def endangers(self) -> Endangered:
        # A shadow cannot start without its job's owner, and crashes.
        return [(self.node, "shadow")] if runs(self.node, "SCHEDD") else []

    def inject(self, undo: Undo) -> None:
        undo.add(outwait_new_shadows, self.node)
        if self.user in self._domain_users():
            self._unmap(undo)
        else:
            entries = self._entries()
            undo.add(self._restore, entries.pop(self.user))
            self._save(entries)
        if not self.warm_caches:
            flush_caches(self.node, "schedd", "credd")

    def probe(self) -> bool:
        return not self.node.succeeds(["getent", "passwd", "--", self.user])

    def _domain(self) -> Domain | None:
        return self.node.member.domain if isinstance(self.node, CondorNode) and self.node.member else None

    def _domain_users(self) -> list[str]:
        return list(domain.user_passwords) if (domain := self._domain()) else []

    def _unmap(self, undo: Undo) -> None:
        sid = self.node.run(["wbinfo", f"--name-to-sid={self.user}"]).stdout.split()[0]
        undo.add(self.node.run, ["net", "cache", "del", f"IDMAP/SID2XID/{sid}"])
        self.node.run(["net", "cache", "add", "--", f"IDMAP/SID2XID/{sid}", "-1:N", "520w"])

    def _entries(self) -> dict[str, str]:
        return {line.partition(":")[0]: line for line in self.node.read_text(PASSWD).splitlines()}

    def _restore(self, entry: str) -> None:
        self._save({**self._entries(), self.user: entry})

    def _save(self, entries: dict[str, str]) -> None:
        # Renamed into place, so that no look-up of another user meets half a file.
        self.node.upload({f"{PASSWD}.new": File("".join(f"{line}\n" for line in entries.values()).encode())})
        self.node.run(["mv", f"{PASSWD}.new", PASSWD])
