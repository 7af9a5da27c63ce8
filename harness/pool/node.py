"""A node that runs HTCondor, as a test sees it."""

from textwrap import indent

from containers.cgroups import grant_cgroups, prepare_cgroups
from containers.concurrency import in_parallel
from containers.condor import credentials
from containers.condor.node import CondorNode, daemon_name
from containers.condor.upgrade import install_packages, restart_daemons, upgraded_image
from containers.errors import InvalidInput
from containers.images.catalog import check_reported
from containers.samba.domain import Member
from fault_injectors.contract import StepKind
from harness.pool.planned_node import PlannedNode, Surroundings
from harness.pool.readiness import wait_for_collector
from harness.pool.snapshot import NodeReading, save_condor_state
from harness.spec.host_plan import Commands, HostPlan
from harness.timeline.daemon_log import DaemonLog
from harness.timeline.monitor import FaultRecorder

# Logs whose file name differs from the stem of their knob.
_KNOB_STEMS = {"START": "STARTD", "SCHED": "SCHEDD", "SHAREDPORT": "SHARED_PORT", "MATCH": "NEGOTIATOR_MATCH"}
_WRITERS = {"SHADOW": "SCHEDD", "STARTER": "STARTD"} | {
    daemon: daemon for daemon in ("SCHEDD", "STARTD", "COLLECTOR", "NEGOTIATOR")
}


class PoolNode(PlannedNode, CondorNode):
    """An HTCondor host whose logs feed the pool's timeline."""

    def __init__(self, plan: HostPlan, around: Surroundings) -> None:
        super().__init__(plan, around, around.disk_mb)
        self.config_folder, self.token_path = plan.config_folder, plan.token_path
        self.credential_files = [plan.token_path, *plan.secrets]
        self.secrets.update(secret.content for secret in plan.secrets.values())
        if plan.joins_domain:
            self.member = Member(self, around.domain)
        if "execute" in plan.roles:
            self.capabilities.append("LINUX_IMMUTABLE")  # For UndeletableSandboxes.
        if plan.has_cgroups:
            grant_cgroups(self)
        self.earlier_versions: list[str] = []
        """What the daemons reported before each upgrade."""
        self._monitor = around.monitor
        self._logs: dict[str, DaemonLog] = {}
        self._upgraded_image = ""

    def prepare(self) -> None:
        super().prepare()
        plan = self.plan
        if plan.has_cgroups:
            prepare_cgroups(self)
        self.add_users(plan.users, plan.local_users)
        self._set_up_with(plan.commands_before_files)
        if plan.files or plan.secrets:
            self.upload({**plan.files, **plan.secrets})
        self._set_up_with(plan.commands_after_files)
        self.configure({**plan.config, **self._clock_config})
        if plan.stores_tickets:
            credentials.prepare_store(self)
        if self.member:
            self.member.join()

    def connect(self) -> None:
        manager = self._managers()[0]
        identity = self.plan.token_identity or f"condor@{manager.param('TRUST_DOMAIN')}"
        self.install_token(manager.issue_token(identity))
        if "submit" in self.plan.roles:
            self._monitor.follow_events(self)

    def start_daemons(self) -> None:
        # A daemon that misses the collector waits a whole update interval: 5 minutes on production timers.
        if "manager" not in self.plan.roles and self.plan.waits_for_collector:
            in_parallel(wait_for_collector, self._managers())
        self.start_master()
        if self.member:
            self.member.go_online()
            self.member.make_homes()
        if self.plan.stores_tickets and "CREDMON_KRB" in self.daemons:
            credentials.wait_for_credmon(self)

    def finish_start(self) -> None:
        in_parallel(self._log_in, self.plan.ticket_holders)

    def save_state(self, reading: NodeReading) -> None:
        save_condor_state(self, reading)
        super().save_state(reading)
        self._monitor.sync_logs(self.name)

    def log(self, daemon: str) -> DaemonLog:
        """Give a daemon's log, named as "Startd", "startd" or "StartLog". It keeps its cursor."""
        stem = daemon_name(daemon).removesuffix("LOG")
        stem = _KNOB_STEMS.get(stem, stem)
        if (writer := _WRITERS.get(stem)) and writer not in self.daemons:
            # It would stay empty, and a line's absence from it would prove nothing.
            raise InvalidInput(f"{self.name} has no {daemon} log, since it runs no {writer}.")
        if stem not in self._logs:
            try:
                path = self.param(f"{stem}_LOG", daemon=stem)
            except InvalidInput:
                raise InvalidInput(
                    f"Unknown daemon {daemon!r}: {self.name} has no {stem}_LOG knob."
                ) from None
            if not path.startswith("/") or path.startswith("/dev/"):
                raise InvalidInput(
                    f"The {daemon} log of {self.name} goes to {path}, where it cannot be read."
                )
            self._logs[stem] = DaemonLog(self._monitor, self.name, path)
        return self._logs[stem]

    def upgrade(self, source: str) -> None:
        """Install that version's packages and restart HTCondor. Return when the new daemons answer."""
        self.check_alive()
        image = upgraded_image(self._upgraded_image or self.image, source)
        recorder = FaultRecorder(self._monitor, self.name, f"Upgrade of {self} to {source}")
        recorder.step(StepKind.ON)
        install_packages(self, image)
        self._upgraded_image = image
        self.earlier_versions.append(self.version)
        with recorder.excusing([(self, "shadow")]):  # A schedd that shuts down fast kills them.
            self.version = restart_daemons(self)
        recorder.step(StepKind.OFF)
        check_reported(self.name, source, self.version)

    def _managers(self) -> list[CondorNode]:
        return self.neighbours("COLLECTOR") or [self.neighbours()[0]]

    def _set_up_with(self, commands: Commands) -> None:
        for command in commands:
            if (result := self.run(command, check=False)).returncode:
                raise InvalidInput(f"{self} cannot be set up for its config:\n{indent(result.stderr, '  ')}")

    def _log_in(self, user: str) -> None:
        self.kinit(user)
        credentials.store_ticket(self, user)
