"""The pool: what a test holds."""

import itertools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import TracebackType
from typing import Any, Literal, Self, TypedDict, Unpack, overload

from containers.clock import Clock
from containers.concurrency import attempt, raise_together
from containers.condor.node import CondorNode
from containers.errors import HarnessError, InvalidInput, unknown
from containers.node import Node
from containers.samba.controller import DomainController
from containers.samba.file_server import FileServer
from fault_injectors.contract import Fault, OneShotFault
from harness.invariants.facts import FinalState
from harness.invariants.judge import Judge
from harness.invariants.recovery import Recovery
from harness.jobs.dag import Dag
from harness.jobs.job import Job, Jobs
from harness.jobs.moments import Phase
from harness.jobs.own_jobs import pinned
from harness.jobs.queue import JobQueue
from harness.jobs.submitter import AnyPath, Submitter
from harness.pool.context import context
from harness.pool.deployment import Deployment
from harness.pool.injection import Injection
from harness.pool.node import PoolNode
from harness.pool.slots import check_absence_means_something, expect_slots, query_slots
from harness.pool.snapshot import Snapshot, preserve, take_snapshot
from harness.pool.trigger import Trigger
from harness.spec.pool import PoolSpec, overlay, read_pool_file
from harness.spec.roles import meaning_of
from harness.spec.versions import version_label
from harness.timeline.monitor import Monitor
from harness.timeline.timeline import Mark, Timeline
from harness.timeline.vocabulary import Ad, Event

# The time that an expectation gets by default. Production timers may leave a job waiting for minutes.
DEFAULT_WITHIN = {"quick": 60, "production": 600}


class PoolArguments(TypedDict, total=False):
    """The arguments of Pool, for type checkers. docs/pools.md describes them."""

    htcondor: str | Mapping[str, str] | None
    execute: int
    config: str | Mapping[str, str] | None
    users: Sequence[str]
    domain: bool | Mapping[str, Any]
    file_server: bool | Sequence[str]
    timers: Literal["quick", "production"]
    clock: float
    disk_mb: int
    cgroups: bool
    job: Mapping[str, Any]
    allow: str | Sequence[str]
    node: Mapping[str, Mapping[str, Any]]
    folder: AnyPath
    subnet: str
    outsider: bool
    check: Mapping[str, Any]


class Pool:
    """A real HTCondor pool that runs for the length of a `with` block."""

    def __init__(self, **arguments: Unpack[PoolArguments]) -> None:
        has_own_file = "folder" in arguments or "node" in arguments
        self.spec = PoolSpec.parse(
            overlay({} if has_own_file else context.pool_file, context.with_version(arguments))
        )
        self.monitor = Monitor(Clock(self.spec.clock), DEFAULT_WITHIN[self.spec.timers])
        self.judge = Judge(self.monitor, self.spec.allow)
        self._deployment = Deployment(self.spec, self.monitor)
        self._injections: list[Injection] = []
        self._triggers: list[Trigger] = []
        self._submitters: dict[Node, Submitter] = {}
        self._is_used = self._has_gone_wrong = False

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], **overrides: Unpack[PoolArguments]) -> Self:
        """Describe a pool by a pool.toml, and by arguments that win over it."""
        return cls(**overlay(read_pool_file(path), context.with_version(overrides)))

    def __repr__(self) -> str:
        size = f"{len(self.spec.hosts)} site hosts" if self.spec.hosts else f"execute={self.spec.execute}"
        return f"Pool(HTCondor {'+'.join(self.spec.versions)}, {size})"

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        try:
            with self._removed_on_error():
                self.confirm_verdict(error)
            preserve(error, self.snapshot)
        finally:
            self.remove()

    def start(self) -> Self:
        """Start the pool, and return when it is ready for a job."""
        context.on_start(self)
        self.prepare()
        self.start_daemons()
        return self

    def prepare(self) -> None:
        """Do the first half of the start, which leaves hosts that can wait without ageing."""
        if self._is_used:
            raise InvalidInput("A Pool starts only once. Make a new one.")
        self._is_used = True
        with self._removed_on_error():
            self._deployment.prepare()

    def start_daemons(self) -> None:
        """Do the second half of the start."""
        with self._removed_on_error():
            self._healthy = self._deployment.start_daemons()
        serials = itertools.count(1)  # Access points may share their jobs' folder.
        self._submitters = {
            node: Submitter(JobQueue(node), self.monitor, self.spec, node.plan.ticket_holders, serials)
            for node in self._deployment.having("submit")
        }

    @contextmanager
    def judged(self) -> Iterator[None]:
        """Confirm the verdict on the block's work as it ends, and leave the pool running."""
        try:
            yield
        except BaseException as error:
            self.confirm_verdict(error)
            raise
        self.confirm_verdict(None)

    def confirm_verdict(self, error: BaseException | None) -> None:
        """Raise if the test's outcome, `error` or else a pass, cannot stand. Every way in ends here."""
        if self._has_gone_wrong:  # That has been said, and stands.
            return
        self._has_gone_wrong = True
        if isinstance(error, SystemExit) and not error.code:
            error = None
        # After a harness error or Ctrl-C there is no verdict to confirm.
        if isinstance(error, HarnessError | KeyboardInterrupt):
            return
        for trigger in self._triggers:
            if error:
                trigger.give_up()
            else:
                trigger.confirm()
        self.heal_all()
        self._raise_doubts()
        if not error:
            self.judge.expect_invariants()
            self._has_gone_wrong = False

    def confirm_so_far(self) -> None:
        """Judge a pool that goes on to another test, and leave its faults in place."""
        self._raise_doubts()
        if self.monitor.active_faults:
            self.judge.expect_timeline_sound()
        else:
            self.judge.expect_invariants()

    def heal_all(self) -> None:
        """Heal every fault. Raise if one wore off, or if the harness has lost sight of the pool."""
        self.monitor.sync_events()
        raise_together([attempt(injection.heal) for injection in reversed(self._injections)])

    def expect_recovery(self, *, within: float | None = None) -> None:
        """Heal all faults. Every job must then end, and every node be back, run a new job and be clean."""
        amiss = self.begin_recovery().wait(lambda: self.monitor.limit(within))
        self.judge.expect_invariants(FinalState(unrecovered=amiss))

    def begin_recovery(self) -> Recovery:
        """Heal all faults, for a caller that judges the recovery by limits of its own."""

        def start_job(node: CondorNode) -> Job:
            return self.submit(None, **pinned("true", node.machine, self[node.name].plan.job_commands))

        self.heal_all()
        return Recovery(self.monitor, self.judge.history, self._healthy, start_job)

    def snapshot(self) -> Snapshot:
        """Read the pool's state, for a bundle."""
        return take_snapshot(
            self.monitor, {node: node.save_state for node in self._deployment.nodes.values()}
        )

    def retire(self) -> None:
        """Refuse further use, ahead of a removal in the background."""
        self._submitters = {}

    def remove(self) -> None:
        """Remove the pool, with no verdict. Its timeline stays readable."""
        self.retire()
        try:
            self._deployment.remove()
        finally:
            for trigger in self._triggers:
                trigger.give_up()

    @overload
    def __getitem__(self, name: Literal["dc1", "dc2"]) -> DomainController: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, name: Literal["fs"]) -> FileServer: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, name: str) -> PoolNode: ...
    def __getitem__(self, name: str) -> Node:
        self._check_running()
        if name in self._deployment.nodes:
            return self._deployment.nodes[name]
        # On a site with other names, a default pool's stand for the nodes of that role.
        if meaning := meaning_of(str(name)):
            role, index = meaning
            if index < len(nodes := self._having(role)):
                return nodes[index]
        raise unknown("node", name, self._deployment.nodes)

    @property
    def is_running(self) -> bool:
        """Whether it has started, and has not been removed."""
        return bool(self._submitters)

    @property
    def has_had_faults(self) -> bool:
        """Whether any fault has been injected or armed."""
        return bool(self._injections)

    @property
    def nodes(self) -> list[Node]:
        """All of its nodes, those without HTCondor too."""
        return list(self._deployment.nodes.values())

    @property
    def managers(self) -> list[PoolNode]:
        """The nodes that run a collector."""
        return self._having("manager")

    @property
    def access_points(self) -> list[PoolNode]:
        """The nodes that run a schedd. `submit` uses the first."""
        return self._having("submit")

    @property
    def execute_nodes(self) -> list[PoolNode]:
        """The nodes that run a startd."""
        return self._having("execute")

    @property
    def reported_versions(self) -> str:
        """Every version that its daemons have reported, before and after any upgrade."""
        nodes = self._deployment.condor_nodes
        return version_label(version for node in nodes for version in (*node.earlier_versions, node.version))

    def access_point(self, name: str) -> Submitter:
        """Give the pool's four submit methods for another access point than the first."""
        if self[name] not in self._submitters:
            raise unknown("access point", name, map(str, self._submitters))
        return self._submitters[self[name]]

    def submit(self, user: str | None = None, **submit_commands: object) -> Job:
        """Submit one job, as the first of the pool's users unless another is named."""
        return self._submitter().submit(user, **submit_commands)

    def submit_many(self, count: int, user: str | None = None, **submit_commands: object) -> Jobs:
        """Submit that many jobs as one cluster."""
        return self._submitter().submit_many(count, user, **submit_commands)

    def submit_file(self, path: AnyPath, user: str | None = None, folder: AnyPath | None = None) -> Jobs:
        """Submit a file unchanged, with a copy of its own folder or of the `folder` above it."""
        return self._submitter().submit_file(path, user, folder)

    def submit_dag(self, path: AnyPath, user: str | None = None, folder: AnyPath | None = None) -> Dag:
        """Submit a DAG, with a copy of its folder as for `submit_file`."""
        return self._submitter().submit_dag(path, user, folder)

    def inject(self, fault: Fault | OneShotFault) -> Injection:
        """Act at once, and return when the fault has proven its effect."""
        injection = self._prepare_fault(fault)
        injection.fire()
        return injection

    def inject_at(self, moment: Event | Phase, job: Job, fault: Fault | OneShotFault) -> Trigger:
        """Return at once, and act when the job next logs that event or is in that phase."""
        self._triggers.append(Trigger(lambda: self._prepare_fault(fault), job, moment, self.monitor))
        return self._triggers[-1]

    def watch(self, seconds: float, until: Callable[[], object] = lambda: False) -> None:
        """Let pool time pass, until that is true at the latest. It is no expectation, and asserts nothing."""
        for _ in self.monitor.poll(self.monitor.limit(seconds), every=0.1):
            if until():
                return

    def mark(self) -> Mark:
        """Give this moment, for an expectation's `since`."""
        return self.monitor.mark()

    @property
    def timeline(self) -> Timeline:
        """All that has happened in the pool, brought up to date while it runs."""
        if self.is_running:
            self.monitor.mark()
        return self.monitor.timeline

    def slots(self, constraint: str = "true") -> list[Ad]:
        """Give the slot ads as the collector has them now."""
        return query_slots(self.managers[0], constraint)

    def expect_slots(
        self, constraint: str, count: int | None = None, *, within: float | None = None
    ) -> list[Ad]:
        """Wait until some slot, or exactly `count` slots, satisfy the ClassAd expression."""
        found = expect_slots(self.managers[0], self.monitor, constraint, count, within)
        if not found:
            check_absence_means_something(self.managers[0], constraint, self._healthy.slot_ads)
        return found

    def _raise_doubts(self) -> None:
        raise_together(doubt for injection in self._injections for doubt in injection.doubts)

    def _prepare_fault(self, fault: Fault | OneShotFault) -> Injection:
        if not isinstance(fault, Fault | OneShotFault):
            raise InvalidInput(f"inject takes a fault, such as Partition(pool['ep1']), and got {fault!r}.")
        if fault.node not in self.nodes:
            raise InvalidInput(f"{fault} is aimed at a node of another pool.")
        fault.validate()
        armed = [trigger.injection for trigger in self._triggers if trigger.is_waiting]
        for other in (known.fault for known in self._injections if known.is_active or known in armed):
            if shared := fault.touches() & other.touches():
                raise InvalidInput(f"{fault} conflicts with the active {other}: both change {min(shared)}.")
        if not self._injections:
            self._healthy.note_slots()
        self._injections.append(Injection(fault, self.monitor, self.snapshot))
        return self._injections[-1]

    @contextmanager
    def _removed_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            try:
                preserve(error, self.snapshot)
            finally:
                self.remove()
            raise

    def _having(self, role: str) -> list[PoolNode]:
        self._check_running()
        return self._deployment.having(role)

    def _submitter(self) -> Submitter:
        return self._submitters[self.access_points[0]]

    def _check_running(self) -> None:
        if not self.is_running:
            raise HarnessError("The pool is not running: use it inside its `with` block.")
