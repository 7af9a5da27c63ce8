"""Faults in HTCondor's own credentials: a node's token, and a user's stored ticket."""

import base64
import json
from dataclasses import dataclass, field

from containers.concurrency import in_parallel, ticks
from containers.condor import credentials
from containers.condor.node import CONFIG_FOLDER, TOKEN, CondorNode
from containers.errors import HarnessError, InvalidInput, unknown
from fault_injectors.contract import Fault, Undo

REJOIN_TIMEOUT = 60


def _condor_nodes(near: CondorNode) -> list[CondorNode]:
    return [node for node in near.network.nodes.values() if isinstance(node, CondorNode)]


@dataclass
class _TokenFault(Fault):
    """An open security session lasts a day, whatever becomes of the token that opened it.

    Unless `warm_caches` is set, the collector is restarted, which ends its sessions and harms no running job.
    """

    node: CondorNode
    warm_caches: bool = field(default=False, kw_only=True)

    target = CondorNode
    settle_seconds = 10

    @property
    def _manager(self) -> CondorNode:
        return next(node for node in _condor_nodes(self.node) if "COLLECTOR" in node.daemons)

    def validate(self) -> None:
        if self.node is self._manager:
            raise InvalidInput(f"{self} would do nothing: the manager's daemons need no token to talk to it.")

    def touches(self) -> set[str]:
        return {f"the token of {self.node}"}

    def inject(self, undo: Undo) -> None:
        undo.add(self._readvertise, [self.node])
        self._spoil_token(undo)
        for _ in ticks(self.settle_seconds):
            if self._is_refused():
                break
        if not self.warm_caches:
            self._restart_collector()

    def probe(self) -> bool:
        return self._is_refused() and (self.warm_caches or self.node.hostname not in self._advertised())

    def _spoil_token(self, undo: Undo) -> None:
        raise NotImplementedError

    def _is_refused(self) -> bool:
        answer = self.node.run(["condor_ping", "-verbose", "-type", "collector", "DAEMON"], check=False)
        return answer.refused_with("Failed to authenticate")

    def _advertised(self) -> set[str]:
        query = [
            "condor_status",
            "-any",
            "-constraint",
            'member(MyType, {"Machine", "Scheduler"})',
            "-af",
            "Machine",
        ]
        return set(self._manager.run(query).stdout.split())

    def _restart_collector(self) -> None:
        manager, advertised = self._manager, self._advertised()
        old = set(manager.pids("collector"))
        manager.run(["condor_restart", "-fast", "-daemon", "collector"])
        if all(old.intersection(manager.pids("collector")) for _ in ticks(REJOIN_TIMEOUT)):
            raise HarnessError(f"The collector on {manager} did not restart, so its sessions are still open.")
        manager.wait_until(["condor_status", "-collector"], "the collector to restart")
        others = [
            node for node in _condor_nodes(manager) if node.hostname in advertised and node is not self.node
        ]
        self._readvertise(
            [node for node in others if node.succeeds(["condor_ping", "-type", "collector", "DAEMON"])]
        )

    def _readvertise(self, nodes: list[CondorNode]) -> None:
        """Left alone, a daemon may wait five minutes before its next update."""
        for _ in ticks(REJOIN_TIMEOUT, every=0):
            in_parallel(CondorNode.signal_reconfig, nodes)
            for _ in ticks(2, every=0.1):
                advertised = self._advertised()
                if not (nodes := [node for node in nodes if node.hostname not in advertised]):
                    return
        raise HarnessError(f"After {self}, the collector has no ad from {nodes}.")


@dataclass
class RevokedToken(_TokenFault):
    """The collector refuses the node's token, through SEC_TOKEN_REVOCATION_EXPR."""

    def _spoil_token(self, undo: Undo) -> None:
        claims = self.node.read_text(TOKEN).split(".")[1]
        token_id = json.loads(base64.urlsafe_b64decode(f"{claims}=="))["jti"]
        path, knob = f"{CONFIG_FOLDER}/95-revoke-{self.node}", "SEC_TOKEN_REVOCATION_EXPR"
        undo.add(self._manager.reload_config)
        undo.add(self._manager.run, ["rm", "-f", path])
        self._manager.write_text(path, f'{knob} = jti =?= "{token_id}" || ($({knob}:false))\n')
        self._manager.reload_config()


@dataclass
class ExpiredToken(_TokenFault):
    """The node's token is past its expiry."""

    def _spoil_token(self, undo: Undo) -> None:
        undo.add(self.node.install_token, self.node.read_text(TOKEN))
        self.node.install_token(self._manager.issue_token("-lifetime", "1"))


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
            for node in _condor_nodes(self.node)
            if node.member and "CREDD" in node.daemons
            for user in node.member.domain.user_passwords
        ]
        if not holders or "CREDMON_KRB" not in self.node.daemons:
            raise InvalidInput(
                f"{self} needs the access point or an execute node of a pool with domain=True."
            )
        if self.user not in holders:
            raise unknown("domain user", self.user, holders)

    def touches(self) -> set[str]:
        nodes = _condor_nodes(self.node) if self._at_credd else [self.node]
        # Healing needs the login ticket, which faults in the account destroy.
        account = {f"{self.user}'s domain account"} if self._at_credd else set()
        return account | {f"{self.user}'s job credential on {node}" for node in nodes}

    def inject(self, undo: Undo) -> None:
        files = credentials.cached_files(self.user)
        if self._at_credd:
            undo.add(credentials.store_ticket, self.node, self.user)
            self.node.run([credentials.STORE_CRED, "delete-krb"], self.user)
            execute_nodes = [node for node in _condor_nodes(self.node) if "STARTD" in node.daemons]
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
