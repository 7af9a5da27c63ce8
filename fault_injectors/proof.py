"""The one place where faults are held to their probes."""

from collections.abc import Callable
from contextlib import ExitStack

from containers.concurrency import attempt, raise_together, ticks
from containers.errors import HarnessError, NothingToHit
from fault_injectors.contract import Endangered, Fault, OneShotFault, Recorder, StepKind, Undo


class Proof:
    """One injection of one fault. Each step raises unless the probe agrees with it."""

    def __init__(self, fault: Fault | OneShotFault, recorder: Recorder) -> None:
        self._fault = fault
        self._recorder = fault.recorder = recorder
        self._undo = Undo()
        self._endangered: Endangered = []
        self._lasting_excuse = ExitStack()

    def check_absent(self) -> None:
        """Probe before injecting."""
        self._require(False, "before injecting", "was in effect before it was injected, so it proves nothing")

    def inject(self, when_in_place: Callable[[], None] = lambda: None) -> None:
        """Put the fault in place and prove its effect. If that fails, it is undone."""
        self._endangered = self._fault.endangers()
        try:
            if isinstance(self._fault, OneShotFault):
                with self._recorder.excusing(self._endangered):
                    hits = self._fault.strike(self._undo)
                    self._recorder.step(StepKind.HIT, str(hits))
                    if not hits or hits < 0:
                        raise NothingToHit(f"{self._fault} had no effect: it found nothing to hit.")
                    when_in_place()
            else:
                self._lasting_excuse.enter_context(self._recorder.excusing(self._endangered))
                self._fault.inject(self._undo)
                when_in_place()
                self._require(True, "after injecting", "had no effect: its probe is still false", settle=True)
        except Exception as error:
            raise_together([error, attempt(self._take_back)])

    def check_present(self) -> None:
        """Probe before healing."""
        self._require(True, "before healing", "wore off before it was healed, so the test proves nothing")

    def heal(self) -> None:
        """Undo the fault, and prove that its effect is gone."""
        self._take_back()
        self._require(False, "after healing", "is still in effect after healing", settle=True)

    def _take_back(self) -> None:
        with self._lasting_excuse:
            if self._undo:
                with self._recorder.excusing(self._endangered):
                    self._undo.replay()

    def _require(self, expected: bool, moment: str, complaint: str, settle: bool = False) -> None:
        fault = self._fault
        if isinstance(fault, OneShotFault):
            return
        agrees = any(bool(fault.probe()) is expected for _ in ticks(fault.settle_seconds if settle else 0))
        self._recorder.step(StepKind.PROBE, f"{moment}: {expected is agrees}")
        if not agrees:
            raise HarnessError(f"{fault} {complaint}.")
