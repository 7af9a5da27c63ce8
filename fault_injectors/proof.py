"""The one place where faults are held to their probes."""

from collections.abc import Callable

from containers.concurrency import attempt, raise_together, ticks
from containers.errors import HarnessError, NothingToHit
from fault_injectors.contract import Fault, OneShotFault, Undo

Record = Callable[[str], object]


class Proof:
    """One injection of one fault. Each step raises unless the probe agrees with it."""

    def __init__(self, fault: Fault | OneShotFault, record: Record) -> None:
        self._fault = fault
        self._record = fault.record = record
        self._undo = Undo()

    def check_absent(self) -> None:
        self._require(False, "before injecting", "was in effect before it was injected, so it proves nothing")

    def inject(self, when_in_place: Callable[[], None] = lambda: None) -> None:
        try:
            if isinstance(self._fault, OneShotFault):
                hits = self._fault.strike(self._undo)
                self._record(f"hit {hits}")
                if not hits or hits < 0:
                    raise NothingToHit(f"{self._fault} had no effect: it found nothing to hit.")
                when_in_place()
            else:
                self._fault.inject(self._undo)
                when_in_place()
                self._require(True, "after injecting", "had no effect: its probe is still false", settle=True)
        except Exception as error:
            raise_together([error, attempt(self._undo.replay)])

    def check_present(self) -> None:
        self._require(True, "before healing", "wore off before it was healed, so the test proves nothing")

    def heal(self) -> None:
        self._undo.replay()
        self._require(False, "after healing", "is still in effect after healing", settle=True)

    def _require(self, expected: bool, moment: str, complaint: str, settle: bool = False) -> None:
        fault = self._fault
        if isinstance(fault, OneShotFault):
            return
        agrees = any(bool(fault.probe()) is expected for _ in ticks(fault.settle_seconds if settle else 0))
        self._record(f"probe {moment}: {expected is agrees}")
        if not agrees:
            raise HarnessError(f"{fault} {complaint}.")
