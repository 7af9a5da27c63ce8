"""Faults in a user's stored Kerberos ticket."""

from dataclasses import dataclass, field

from containers.concurrency import in_parallel
from containers.condor import credentials
from containers.condor.node import CondorNode
from containers.errors import InvalidInput, unknown
from fault_injectors.contract import Fault, Undo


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
        holders = [
            user
            for node in self.node.neighbours("CREDD")
            if node.member
            for user in node.member.domain.user_passwords
        ]
        if not holders or "CREDMON_KRB" not in self.node.daemons:
            raise InvalidInput(
                f"{self} needs the access point or an execute node of a pool with domain=True."
            )
        if self.user not in holders:
            raise unknown("domain user", self.user, holders)

    def touches(self) -> set[str]:
        nodes = self.node.neighbours() if self._at_credd else [self.node]
        # Healing needs the login ticket, which faults in the account destroy.
        account = {f"{self.user}'s domain account"} if self._at_credd else set()
        return account | {f"{self.user}'s job credential on {node}" for node in nodes}

    def inject(self, undo: Undo) -> None:
        files = credentials.cached_files(self.user)
        if self._at_credd:
            undo.add(credentials.store_ticket, self.node, self.user)
            self.node.run([credentials.STORE_CRED, "delete-krb"], self.user)
            execute_nodes = self.node.neighbours("STARTD")
            in_parallel(
                lambda node: node.run(["rm", "-f", *files]), [] if self.warm_caches else execute_nodes
            )
        else:
            undo.add(self.node.run, ["rm", "-f", *files])
            self.node.run(["rm", "-f", *files])
            self.node.run(["install", "--owner=nobody", "--mode=600", "/dev/null", files[-1]])

    def probe(self) -> bool:
        if self._at_credd:
            answer = self.node.run([credentials.STORE_CRED, "query-krb"], self.user, check=False)
            return answer.refused_with("No credential is stored")
        # A starter's own steps: it fetches a ticket only if none is there, and reads only one of root's.
        cache = credentials.cached_files(self.user)[-1]
        return self.node.succeeds(["test", "-e", cache, "-a", "!", "-O", cache])

    @property
    def _at_credd(self) -> bool:
        return "CREDD" in self.node.daemons
