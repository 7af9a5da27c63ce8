"""Faults in the domain: its controllers, and the accounts that they hold."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from containers.concurrency import in_parallel, ticks
from containers.condor import credentials
from containers.condor.node import CondorNode
from containers.errors import unknown
from containers.node import Node
from containers.samba.controller import PORTS, DomainController
from containers.samba.domain import Member, new_password
from fault_injectors.contract import Endangered, Fault, Undo, links, require_node
from fault_injectors.daemons import flush_caches, outwait_new_shadows, runs
from fault_injectors.firewall import turn_away
from fault_injectors.job_credentials import job_credentials


def _forget_users(member: Member) -> None:
    member.empty_caches()
    flush_caches(member.node, "schedd", "credd")


def _shadows_of(members: list[Member]) -> Endangered:
    """A shadow cannot start without its job's owner, and crashes."""
    return [(member.node, "shadow") for member in members if runs(member.node, "SCHEDD")]


@dataclass
class _ControllerFault(Fault):
    node: DomainController
    warm_caches: bool = field(default=False, kw_only=True)

    target = DomainController
    # A change may have to replicate before a member sees it.
    settle_seconds = 30

    def _member(self, node: Node) -> Member:
        require_node(self, node)
        if node.name not in self.node.domain.members:
            raise unknown("member of the domain:", node.name, self.node.domain.members)
        return self.node.domain.members[node.name]

    def _change_password(self, undo: Undo, account: str, old: str) -> None:
        undo.add(self.node.edit, passwords={account: old})
        self.node.edit(passwords={account: new_password()})


@dataclass
class DomainControllerOutage(_ControllerFault):
    """The controller refuses connections ("down") or ignores them ("silent"), from all hosts or one member.

    winbind would answer from its cache for minutes, so the caches are emptied unless `warm_caches` is set.
    The access point keeps its own unless it is the `member`, as a host does where users are logged in.
    """

    mode: Literal["down", "silent"] = "down"
    member: Node | None = None

    def validate(self) -> None:
        if self.mode not in ("down", "silent"):
            raise unknown("mode", self.mode, ("down", "silent"))

    def touches(self) -> set[str]:
        return links(self.node, (victim.node.name for victim in self._victims()))

    def endangers(self) -> Endangered:
        return _shadows_of(self._emptied())

    def inject(self, undo: Undo) -> None:
        emptied = self._emptied()
        in_parallel(Member.fill_caches, [victim for victim in self._victims() if victim not in emptied])
        undo.add(in_parallel, outwait_new_shadows, [victim.node for victim in emptied])
        undo.add(in_parallel, Member.go_online, emptied)
        turn_away(
            self.node, undo, self.mode, f"ip saddr {self.member.address}" if self.member else "iif != lo"
        )
        in_parallel(_forget_users, emptied)

    def probe(self) -> bool:
        return all(in_parallel(self._is_cut_off, self._victims()))

    def _is_cut_off(self, victim: Member) -> bool:
        if victim.node.reach([self.node.address], PORTS) != {"refused" if self.mode == "down" else "silent"}:
            return False
        if victim not in self._emptied() or len(self.node.domain.controllers) > 1:
            return True  # A cache or the other controller may well answer.
        return not victim.resolves(next(iter(self.node.domain.user_passwords)))

    def _victims(self) -> list[Member]:
        return [self._member(self.member)] if self.member else list(self.node.domain.members.values())

    def _emptied(self) -> list[Member]:
        if self.warm_caches:
            return []
        if self.member:
            return self._victims()
        return [v for v in self._victims() if runs(v.node, "STARTD") or not runs(v.node, "SCHEDD")]


@dataclass
class _AccountFault(_ControllerFault):
    """Tickets stay good for hours, whatever becomes of the account.

    Unless `warm_caches` is set they all go: the login tickets, the credd's, and the execute nodes' copies.
    """

    user: str

    complaint: ClassVar[str]
    """What kinit says to the user."""

    def validate(self) -> None:
        self.node.domain.check_user(self.user)

    def touches(self) -> set[str]:
        return {f"{self.user}'s domain account", *job_credentials(self.user, self._emptied())}

    def inject(self, undo: Undo) -> None:
        for node in self._emptied():
            if "CREDD" in node.daemons and credentials.holds_ticket(node, self.user):
                undo.add(credentials.store_ticket, node, self.user)
                credentials.delete_ticket(node, self.user)
        in_parallel(lambda node: credentials.discard_copy(node, self.user), self._emptied())
        for member in self.node.domain.members.values():
            if self.user in member.logged_in and not self.warm_caches:
                undo.add(self._log_in_again, member)
                member.node.run(["kdestroy"], self.user)
        self._lock_out(undo)

    def probe(self) -> bool:
        members = list(self.node.domain.members.values())
        where_users_log_in = next((m for m in members if runs(m.node, "SCHEDD")), members[0])
        if not where_users_log_in.login_refused(self.user, self.complaint):
            return False
        return not any(credentials.holds_ticket(node, self.user) for node in self._emptied())

    def _lock_out(self, undo: Undo) -> None:
        raise NotImplementedError

    def _emptied(self) -> list[CondorNode]:
        if self.warm_caches:
            return []
        return [node for node in self.node.network.nodes.values() if isinstance(node, CondorNode)]

    def _log_in_again(self, member: Member) -> None:
        for _ in ticks(self.settle_seconds):
            if not member.login_refused(self.user, self.complaint):
                break
        member.kinit(self.user)


@dataclass
class DisabledAccount(_AccountFault):
    """The user gets no ticket, and loses those that they have unless `warm_caches` is set."""

    complaint = "credentials have been revoked"

    def _lock_out(self, undo: Undo) -> None:
        undo.add(self.node.edit, disabled={self.user: False})
        self.node.edit(disabled={self.user: True})


@dataclass
class ChangedPassword(_AccountFault):
    """The user's known password no longer works, and they lose their tickets unless `warm_caches` is set."""

    complaint = "Password incorrect"

    def _lock_out(self, undo: Undo) -> None:
        self._change_password(undo, self.user, self.node.domain.user_passwords[self.user])


@dataclass
class BrokenMachineTrust(_ControllerFault):
    """The controller holds another password for the member than the member does.

    winbind's open connection and cache would hide that, so both go unless `warm_caches` is set.
    """

    member: Node

    def touches(self) -> set[str]:
        return links(self._member(self.member).node, self.node.domain.controllers)

    def endangers(self) -> Endangered:
        return [] if self.warm_caches else _shadows_of([self._member(self.member)])

    def inject(self, undo: Undo) -> None:
        member, name = self._member(self.member), self.member.name
        member.fill_caches()
        undo.add(outwait_new_shadows, member.node)
        undo.add(member.go_online)
        self._change_password(undo, f"{name.upper()}$", self.node.domain.machine_passwords[name])
        if not self.warm_caches:
            _forget_users(member)

    def probe(self) -> bool:
        member = self._member(self.member)
        if not member.login_refused(None, "Preauthentication failed"):
            return False
        return self.warm_caches or not member.resolves(next(iter(self.node.domain.user_passwords)))
