"""A fault that a test has injected, with its place on the timeline."""

import sys
from collections.abc import Callable
from types import TracebackType
from typing import Self

from containers.concurrency import attempt, raise_together
from fault_injectors.contract import Fault, OneShotFault, StepKind
from fault_injectors.proof import Proof
from harness.pool.snapshot import Snapshot, preserve
from harness.timeline.monitor import FaultRecorder, Monitor
from harness.timeline.timeline import Mark


class Injection:
    """What `pool.inject` gives. Each mark is taken just before its change, so that the effects follow it."""

    started: Mark

    def __init__(
        self, fault: Fault | OneShotFault, monitor: Monitor, snapshot: Callable[[], Snapshot]
    ) -> None:
        self.fault = fault
        self.healed: Mark | None = None
        self.is_active = False
        self.recorder = FaultRecorder(monitor, fault.node.name, str(fault))
        self.doubts: list[Exception] = []
        """Why the fault proves nothing, such as that it wore off. Catching the error does not undo that."""
        self._monitor, self._snapshot = monitor, snapshot
        self._proof = Proof(fault, self.recorder)
        self._proof.check_absent()

    def fire(self, when_in_place: Callable[[], None] = lambda: None) -> None:
        """Inject the fault, and return when it has proven its effect."""
        self.started = self._monitor.mark()
        self.recorder.step(StepKind.INJECTING)
        try:
            self._proof.inject(when_in_place)
        except Exception:
            self.recorder.step(StepKind.NOT_INJECTED)
            raise
        self._listing = (str(self.fault), self.started)
        self._monitor.active_faults.append(self._listing)
        self.is_active = True

    def heal(self) -> None:
        """Check that the fault is still in effect, and undo it. Healing again does nothing."""
        if not self.is_active:
            return
        self.doubts += filter(None, [attempt(self._proof.check_present)])
        # Healing on the way out of a failure would undo the state that explains it. On a fast clock the
        # work of reading that state could count as a stall, and turn the failure into an error.
        if not self._monitor.clock.is_fast:
            preserve(sys.exception(), self._snapshot)
        self.healed = self._monitor.mark()
        self.is_active = False
        self._monitor.active_faults.remove(self._listing)
        self.recorder.step(StepKind.HEALING)
        self.doubts += filter(None, [attempt(self._proof.heal)])
        raise_together(self.doubts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, _: object, __: TracebackType | None) -> None:
        if kind is not KeyboardInterrupt:
            self.heal()
