"""The pool: what a test holds."""

import itertools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from types import TracebackType
from typing import Any, Literal, Self, TypedDict, Unpack, overload

from containers.clock import Clock
from containers.concurrency import attempt, raise_together, ticks
from containers.errors import HarnessError, InvalidInput, unknown
from containers.node import Node
from containers.samba.controller import DomainController
from containers.samba.file_server import FileServer
from fault_injectors.contract import Fault, OneShotFault
from harness.invariants.inspection import expect_invariants
from harness.jobs.dag import Dag
from harness.jobs.job import Job, Jobs
from harness.jobs.moments import Phase
from harness.jobs.queue import JobQueue
from harness.jobs.submitter import AnyPath, Submitter
from harness.pool.hosts import Hosts
from harness.pool.injection import Injection
from harness.pool.node import PoolNode
from harness.pool.recovery import Recovery
from harness.pool.slots import expect_slots, query_slots
from harness.pool.snapshot import preserve
from harness.pool.trigger import Trigger
from harness.sites.hosts import SiteHosts
from harness.spec.pool import PoolSpec, overlay, read_pool_file
from harness.timeline.monitor import Monitor
from harness.timeline.timeline import Mark, Timeline
from harness.timeline.vocabulary import Ad, Event

# The time that an expectation gets by default. Production timers may leave a job waiting for minutes.
DEFAULT_WITHIN = {"quick": 60, "production": 600}


class PoolArguments(TypedDict, total=False):
    htcondor: str | Mapping[str, str] | None
    execute: int
    config: str | Mapping[str, str] | None
    users: Sequence[str]
    domain: bool | Mapping[str, Any]
    file_server: bool | Sequence[str]
    timers: Literal["quick", "production"]
    clock: float
    disk_mb: int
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
        self.spec = PoolSpec.parse(arguments)
        self.monitor = Monitor(Clock(self.spec.clock), DEFAULT_WITHIN[self.spec.timers])
        self._hosts = (SiteHosts if self.spec.node else Hosts)(self.spec, self.monitor)
        self._injections: list[Injection] = []
        self._triggers: list[Trigger] = []
        self._used = False
        self._submitters: dict[Node, Submitter] = {}

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], **overrides: Unpack[PoolArguments]) -> Self:
        return cls(**overlay(read_pool_file(path), overrides))

    def __repr__(self) -> str:
        size = f"{len(self.spec.hosts)} site hosts" if self.spec.hosts else f"execute={self.spec.execute}"
        return f"Pool(HTCondor {'+'.join(self.spec.versions)}, {size})"

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        try:
            self.confirm_verdict(error)
        finally:
            preserve(self.monitor, error)
            self.remove()

    def start(self) -> Self:
        if self._used:
            raise InvalidInput("A Pool starts only once. Make a new one.")
        self._used = True
        try:
            self._hosts.start()
        except BaseException as error:
            preserve(self.monitor, error)
            self.remove()
            raise
        serials = itertools.count(1)  # Access points may share their jobs' folder.
        self._submitters = {
            node: Submitter(JobQueue(node), self.monitor, self.spec, self._hosts.ticket_holders, serials)
            for node in self._hosts.having("submit")
        }
        return self

    def confirm_verdict(self, error: BaseException | None) -> None:
        """Raise if the test's outcome, `error` or else a pass, cannot stand."""
        # After a harness error or Ctrl-C there is no verdict to confirm.
        if isinstance(error, HarnessError | KeyboardInterrupt):
            return
        for trigger in self._triggers:
            trigger.give_up() if error else trigger.confirm()
        self.heal_all()
        if not error:
            expect_invariants(self.monitor, self.spec.allow)

    def heal_all(self) -> None:
        """Raises if a fault wore off, or the harness has lost sight of the pool."""
        self.monitor.sync_events()
        raise_together([attempt(injection.heal) for injection in reversed(self._injections)])

    def expect_recovery(self, *, within: float | None = None) -> None:
        """Heal all faults. Every job must then end, a new one complete, and no claim or sandbox be left."""
        self.heal_all()
        expect_invariants(self.monitor, self.spec.allow, Recovery(self, within).final_state())

    def remove(self) -> None:
        self._submitters = {}
        try:
            self._hosts.stop()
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
        self._submitter()
        if name in self._hosts.nodes:
            return self._hosts.nodes[name]
        # On a site with other names, these stand for the nodes of that role.
        if usual := re.fullmatch(r"(cm)|(ap)|ep([1-9]\d*)", str(name)):
            nodes = self._hosts.having("manager" if usual[1] else "submit" if usual[2] else "execute")
            if (number := int(usual[3] or 1)) <= len(nodes):
                return nodes[number - 1]
        raise unknown("node", name, self._hosts.nodes)

    @property
    def nodes(self) -> list[Node]:
        return list(self._hosts.nodes.values())

    @property
    def execute_nodes(self) -> list[PoolNode]:
        self._submitter()
        return self._hosts.having("execute")

    def access_point(self, name: str) -> Submitter:
        """For submitting elsewhere than at the first. It has the pool's own four submit methods."""
        if self[name] not in self._submitters:
            raise unknown("access point", name, map(str, self._submitters))
        return self._submitters[self[name]]

    def submit(self, user: str | None = None, **submit_commands: object) -> Job:
        """Submit one job, as the first of the pool's users unless another is named."""
        return self._submitter().submit(user, **submit_commands)

    def submit_many(self, count: int, user: str | None = None, **submit_commands: object) -> Jobs:
        return self._submitter().submit_many(count, user, **submit_commands)

    def submit_file(self, path: AnyPath, user: str | None = None, folder: AnyPath | None = None) -> Jobs:
        """Submit a file unchanged, with a copy of its own folder or of the `folder` above it."""
        return self._submitter().submit_file(path, user, folder)

    def submit_dag(self, path: AnyPath, user: str | None = None, folder: AnyPath | None = None) -> Dag:
        return self._submitter().submit_dag(path, user, folder)

    def inject(self, fault: Fault | OneShotFault) -> Injection:
        """Act at once, and return when the fault has proven its effect."""
        injection = self._prepare(fault)
        injection.fire()
        return injection

    def inject_at(self, moment: Event | Phase, job: Job, fault: Fault | OneShotFault) -> Trigger:
        """Return at once, and act when the job next logs that event or enters that phase."""
        self._triggers.append(Trigger(self._prepare(fault), job, moment, self.monitor))
        return self._triggers[-1]

    def _prepare(self, fault: Fault | OneShotFault) -> Injection:
        if not isinstance(fault, Fault | OneShotFault):
            raise InvalidInput(f"inject takes a fault, such as Partition(pool['ep1']), and got {fault!r}.")
        if fault.node not in self._hosts.nodes.values():
            raise InvalidInput(f"{fault} is aimed at a node of another pool.")
        fault.validate()
        armed = [trigger.injection for trigger in self._triggers if trigger.is_waiting]
        for other in (known.fault for known in self._injections if known.is_active or known in armed):
            if shared := fault.touches() & other.touches():
                raise InvalidInput(f"{fault} conflicts with the active {other}: both change {min(shared)}.")
        self._injections.append(Injection(fault, self.monitor))
        return self._injections[-1]

    def watch(self, seconds: float, until: Callable[[], object] = lambda: False) -> None:
        """Let pool time pass, until that is true at the latest. It is no expectation, and asserts nothing."""
        for _ in ticks(self.monitor.limit(seconds, floor=0).left, every=0.1):
            self.monitor.sync_events()
            if until():
                return

    def mark(self) -> Mark:
        return self.monitor.mark()

    @property
    def timeline(self) -> Timeline:
        """Brought up to date while the pool runs."""
        if self._submitters:
            self.monitor.mark()
        return self.monitor.timeline

    def slots(self, constraint: str = "true") -> list[Ad]:
        """The slot ads as the collector has them now."""
        return query_slots(self._manager(), constraint)

    def expect_slots(
        self, constraint: str, count: int | None = None, *, within: float | None = None
    ) -> list[Ad]:
        """Wait until some slot, or exactly `count` slots, satisfy the ClassAd expression."""
        return expect_slots(self._manager(), self.monitor, constraint, count, within)

    def _manager(self) -> PoolNode:
        self._submitter()
        return self._hosts.having("manager")[0]

    def _submitter(self) -> Submitter:
        if not self._submitters:
            raise HarnessError("The pool is not running: use it inside its `with` block.")
        return self._submitters[min(self._submitters, key=lambda node: node.name != "ap")]
