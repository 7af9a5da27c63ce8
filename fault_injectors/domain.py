"""Faults in the domain: its controllers, and the accounts that they hold."""

from dataclasses import dataclass, field
from typing import Literal

from containers.concurrency import in_parallel, ticks
from containers.condor.node import CondorNode
from containers.errors import unknown
from containers.node import Node
from containers.samba.controller import PORTS, DomainController
from containers.samba.domain import new_password
from containers.samba.member import Member
from fault_injectors.contract import Fault, Undo, links, require_node
from fault_injectors.firewall import turn_away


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

    def inject(self, undo: Undo) -> None:
        emptied = self._emptied()
        in_parallel(Member.fill_caches, [victim for victim in self._victims() if victim not in emptied])
        undo.add(in_parallel, Member.go_online, emptied)
        turn_away(
            self.node, undo, self.mode, f"ip saddr {self.member.address}" if self.member else "iif != lo"
        )
        in_parallel(Member.empty_caches, emptied)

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
        def keeps_cache(node: Node) -> bool:
            daemons = node.daemons if isinstance(node, CondorNode) else []
            return self.warm_caches or (not self.member and "SCHEDD" in daemons and "STARTD" not in daemons)

        return [victim for victim in self._victims() if not keeps_cache(victim.node)]


@dataclass
class _AccountFault(_ControllerFault):
    user: str

    def validate(self) -> None:
        self.node.domain.check_user(self.user)

    def touches(self) -> set[str]:
        return {f"{self.user}'s domain account"}

    def _destroy_tickets(self, undo: Undo) -> None:
        """Call it first, so that new tickets are fetched last."""
        for member in () if self.warm_caches else self.node.domain.members.values():
            if self.user in member.logged_in:
                undo.add(self._log_in_again, member)
                member.node.run(["kdestroy"], self.user)

    def _log_in_again(self, member: Member) -> None:
        for _ in ticks(self.settle_seconds):
            if not self.probe():
                break
        member.kinit(self.user)

    def _refused_with(self, complaint: str) -> bool:
        members = self.node.domain.members
        return (members.get("ap") or next(iter(members.values()))).login_refused(self.user, complaint)


@dataclass
class DisabledAccount(_AccountFault):
    """The user gets no ticket. They still resolve, and their jobs still start.

    Their login tickets are destroyed unless `warm_caches` is set.
    """

    def inject(self, undo: Undo) -> None:
        self._destroy_tickets(undo)
        undo.add(self.node.edit, disabled={self.user: False})
        self.node.edit(disabled={self.user: True})

    def probe(self) -> bool:
        return self._refused_with("credentials have been revoked")


@dataclass
class ChangedPassword(_AccountFault):
    """The password that the user knows no longer works.

    Their login tickets, which would stay good for hours, are destroyed unless `warm_caches` is set.
    """

    def inject(self, undo: Undo) -> None:
        self._destroy_tickets(undo)
        self._change_password(undo, self.user, self.node.domain.user_passwords[self.user])

    def probe(self) -> bool:
        return self._refused_with("Password incorrect")


@dataclass
class BrokenMachineTrust(_ControllerFault):
    """The controller holds another password for the member than the member does.

    winbind's open connection and cache would hide that, so both go unless `warm_caches` is set.
    """

    member: Node

    def touches(self) -> set[str]:
        return links(self._member(self.member).node, self.node.domain.controllers)

    def inject(self, undo: Undo) -> None:
        member, name = self._member(self.member), self.member.name
        member.fill_caches()
        undo.add(member.go_online)
        self._change_password(undo, f"{name.upper()}$", self.node.domain.machine_passwords[name])
        if not self.warm_caches:
            member.empty_caches()

    def probe(self) -> bool:
        member = self._member(self.member)
        if not member.login_refused(None, "Preauthentication failed"):
            return False
        return self.warm_caches or not member.resolves(next(iter(self.node.domain.user_passwords)))
