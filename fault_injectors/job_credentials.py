"""Faults in a user's stored Kerberos ticket."""

from dataclasses import dataclass, field

from containers.concurrency import in_parallel
from containers.condor import credentials
from containers.condor.node import CondorNode
from containers.errors import InvalidInput
from fault_injectors.contract import Fault, Undo


def job_credentials(user: str, nodes: list[CondorNode]) -> set[str]:
    """For `touches`: a fault that changes the user's stored ticket on those nodes names it like this."""
    return {f"{user}'s job credential on {node}" for node in nodes}


@dataclass
class MissingJobCredential(Fault):
    """Starters get no Kerberos ticket for the user's jobs.

    On the access point it is deleted from the credd. Execute nodes keep a copy from earlier jobs, which is
    deleted too unless `warm_caches` is set. On an execute node, that copy is one that starters reject.
    """

    node: CondorNode
    user: str
    warm_caches: bool = field(default=False, kw_only=True)

    target = CondorNode

    def validate(self) -> None:
        members = [node.member for node in self.node.neighbours("CREDD") if node.member]
        if not members or "CREDMON_KRB" not in self.node.daemons:
            raise InvalidInput(
                f"{self} needs the access point or an execute node of a pool with domain=True."
            )
        members[0].domain.check_user(self.user)

    def touches(self) -> set[str]:
        if not self._at_credd:
            return job_credentials(self.user, [self.node])
        # Healing needs the login ticket, which faults in the account destroy.
        return {f"{self.user}'s domain account", *job_credentials(self.user, self.node.neighbours())}

    def inject(self, undo: Undo) -> None:
        if self._at_credd:
            undo.add(credentials.store_ticket, self.node, self.user)
            credentials.delete_ticket(self.node, self.user)
            in_parallel(lambda node: credentials.discard_copy(node, self.user), self._emptied())
        else:
            undo.add(credentials.discard_copy, self.node, self.user)
            credentials.discard_copy(self.node, self.user)
            self.node.run(["install", "--owner=nobody", "--mode=600", "/dev/null", self._copy_for_jobs()])

    def probe(self) -> bool:
        if self._at_credd:
            answer = self.node.run([credentials.STORE_CRED, "query-krb"], self.user, check=False)
            is_gone = answer.refused_with("No credential is stored")
            return is_gone and not any(credentials.holds_ticket(node, self.user) for node in self._emptied())
        # A starter's own steps: it fetches a ticket only if none is there, and reads only one of root's.
        copy = self._copy_for_jobs()
        return self.node.succeeds(["test", "-e", copy, "-a", "!", "-O", copy])

    @property
    def _at_credd(self) -> bool:
        return "CREDD" in self.node.daemons

    def _emptied(self) -> list[CondorNode]:
        return [] if self.warm_caches else self.node.neighbours("STARTD")

    def _copy_for_jobs(self) -> str:
        return credentials.ticket_files(self.node, self.user)[-1]
