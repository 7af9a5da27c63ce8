"""A fault that a test has injected, with its place on the timeline."""

import sys
from collections.abc import Callable
from functools import partial
from types import TracebackType
from typing import Self

from containers.concurrency import attempt, raise_together
from fault_injectors.contract import Fault, OneShotFault
from fault_injectors.proof import Proof
from harness.pool.snapshot import preserve
from harness.timeline.monitor import Monitor
from harness.timeline.timeline import Mark


class Injection:
    """Each mark is taken just before its change, so that the effects follow it."""

    started: Mark

    def __init__(self, fault: Fault | OneShotFault, monitor: Monitor) -> None:
        self.fault = fault
        self.healed: Mark | None = None
        self.is_active = False
        self._monitor = monitor
        endangered = frozenset([fault.node.name])
        self.record = partial(
            monitor.timeline.add_fault_step, fault.node.name, str(fault), endangered=endangered
        )
        self._proof = Proof(fault, self.record)
        self._proof.check_absent()

    def fire(self, when_in_place: Callable[[], None] = lambda: None) -> None:
        self.started = self._monitor.mark()
        self.record("injecting")
        try:
            self._proof.inject(when_in_place)
        except Exception:
            self.record("not injected")
            raise
        self._listing = (str(self.fault), self.started)
        self._monitor.active_faults.append(self._listing)
        self.is_active = True

    def heal(self) -> None:
        """Healing again does nothing."""
        if not self.is_active:
            return
        lapsed = attempt(self._proof.check_present)
        # Healing on the way out of a failure would undo the state that explains it. On a fast clock the
        # work of reading that state could count as a stall, and turn the failure into an error.
        if not self._monitor.clock.is_fast:
            preserve(self._monitor, sys.exception())
        self.healed = self._monitor.mark()
        self.is_active = False
        self._monitor.active_faults.remove(self._listing)
        self.record("healing")
        raise_together([lapsed, attempt(self._proof.heal)])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, _: object, __: TracebackType | None) -> None:
        if kind is not KeyboardInterrupt:
            self.heal()
