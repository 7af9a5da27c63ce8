"""Faults in what a node's daemons prove themselves with."""

import base64
import json
from dataclasses import dataclass, field

from containers.concurrency import in_parallel, ticks
from containers.condor.node import CondorNode
from containers.errors import HarnessError, InvalidInput
from fault_injectors.contract import Fault, Undo

REJOIN_TIMEOUT = 60


def ping(node: CondorNode) -> list[str]:
    """The command that asks the collector for the right that the node needs to join."""
    right = "ADVERTISE_STARTD" if "STARTD" in node.daemons else "ADVERTISE_SCHEDD"
    return ["condor_ping", "-verbose", "-type", "collector", right]


def _main_collector(manager: CondorNode) -> set[str]:
    """Its pid and its workers'. A site may run more collectors, each under a local name."""
    listing = manager.run(["pgrep", "--list-full", "^condor_collecto"], check=False).stdout
    return {line.split()[0] for line in listing.splitlines() if "-local-name" not in line}


def _advertised(manager: CondorNode) -> set[str]:
    """The machines that have a slot or a schedd in the manager's collector."""
    query = ["condor_status", "-any", "-constraint", 'member(MyType, {"Machine", "Scheduler"})']
    return set(manager.run([*query, "-af", "Machine"]).stdout.split())


@dataclass
class _CredentialFault(Fault):
    """An open security session lasts a day, whatever becomes of the credential that opened it.

    Unless `warm_caches` is set, collectors are restarted, which ends their sessions and harms no running job.
    """

    node: CondorNode
    warm_caches: bool = field(default=False, kw_only=True)

    target = CondorNode
    settle_seconds = 10

    @property
    def _managers(self) -> list[CondorNode]:
        return self.node.neighbours("COLLECTOR")

    def validate(self) -> None:
        if self.node in self._managers:
            raise InvalidInput(f"{self} would do nothing: the manager's daemons need no token to talk to it.")

    def touches(self) -> set[str]:
        return {f"the credentials of {self.node}"}

    def inject(self, undo: Undo) -> None:
        for manager in self._managers:
            undo.add(self._readvertise, manager, [self.node])
        self._spoil(undo)
        for _ in ticks(self.settle_seconds):
            if self._is_refused():
                break
        if not self.warm_caches:
            for manager in self._managers:
                self._restart_collector(manager)

    def probe(self) -> bool:
        if not self._is_refused():
            return False
        return self.warm_caches or not any(self.node.machine in _advertised(m) for m in self._managers)

    def _spoil(self, undo: Undo) -> None:
        raise NotImplementedError

    def _token_claim(self, name: str) -> str:
        claims = self.node.read_text(self.node.token_path).split(".")[1]
        return str(json.loads(base64.urlsafe_b64decode(f"{claims}=="))[name])

    def _is_refused(self) -> bool:
        return self.node.run(ping(self.node), check=False).refused_with(
            "Failed to authenticate", "DENIED", "FALSE"
        )

    def _restart_collector(self, manager: CondorNode) -> None:
        advertised, old = _advertised(manager), _main_collector(manager)
        # A site's policy may refuse even root. After a signal, the master takes longer to restart it.
        if not manager.succeeds(["condor_ping", "-type", "master", "ADMINISTRATOR"]):
            manager.run(["kill", "-QUIT", *old], check=False)
        else:
            manager.run(["condor_restart", "-fast", "-daemon", "collector"])
        if all(old & _main_collector(manager) for _ in ticks(REJOIN_TIMEOUT)):
            raise HarnessError(f"The collector on {manager} did not restart, so its sessions are still open.")
        manager.wait_until(["condor_status", "-collector"], "the collector to restart")
        others = [n for n in manager.neighbours() if n.machine in advertised and n is not self.node]
        self._readvertise(manager, [node for node in others if node.succeeds(ping(node))])

    def _readvertise(self, manager: CondorNode, nodes: list[CondorNode]) -> None:
        """Left alone, a daemon may wait five minutes before its next update."""
        for _ in ticks(REJOIN_TIMEOUT, every=0):
            in_parallel(CondorNode.signal_reconfig, nodes)
            for _ in ticks(2, every=0.1):
                advertised = _advertised(manager)
                if not (nodes := [node for node in nodes if node.machine not in advertised]):
                    return
        raise HarnessError(f"After {self}, the collector has no ad from {nodes}.")


@dataclass
class RevokedToken(_CredentialFault):
    """The collector refuses the node's token, through SEC_TOKEN_REVOCATION_EXPR."""

    def _spoil(self, undo: Undo) -> None:
        name, knob = f"95-revoke-{self.node}", "SEC_TOKEN_REVOCATION_EXPR"
        for manager in self._managers:
            undo.add(manager.reload_config)
            undo.add(manager.remove_config, name)
            manager.add_config({name: f'{knob} = jti =?= "{self._token_claim("jti")}" || ($({knob}:false))'})
            manager.reload_config()


@dataclass
class ExpiredToken(_CredentialFault):
    """The node's token is past its expiry."""

    def _spoil(self, undo: Undo) -> None:
        undo.add(self.node.install_token, self.node.read_text(self.node.token_path))
        self.node.install_token(self._managers[0].issue_token(self._token_claim("sub"), "-lifetime", "1"))


@dataclass
class LostCredentials(_CredentialFault):
    """The node's token, pool password and certificate key are all gone."""

    def _spoil(self, undo: Undo) -> None:
        for number, path in enumerate(self.node.credential_files):
            undo.add(self.node.run, ["mv", f"/run/chaos/lost-{number}", path])
            self.node.run(["mv", path, f"/run/chaos/lost-{number}"])
        self.node.signal_reconfig()  # Daemons keep the pool password in memory until then.
