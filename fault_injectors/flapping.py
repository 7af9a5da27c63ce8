"""A fault that comes and goes."""

import threading
from dataclasses import dataclass

from containers.concurrency import attempt, raise_together
from containers.errors import InvalidInput
from fault_injectors.contract import Fault, OneShotFault, StepKind, Undo
from fault_injectors.proof import Proof


@dataclass(init=False)
class Flapping(Fault):
    """The fault is on for `on` pool seconds, then off for `off`, until healed. Each round is proven."""

    fault: Fault | OneShotFault
    on: float
    off: float

    def __init__(self, fault: Fault | OneShotFault, on: float, off: float) -> None:
        if not isinstance(fault, Fault | OneShotFault):
            raise InvalidInput(f"Flapping takes a fault, and got {fault!r}.")
        if not all(isinstance(seconds, int | float) and seconds > 0 for seconds in (on, off)):
            raise InvalidInput(f"Flapping takes seconds above 0, and got on={on!r}, off={off!r}.")
        super().__init__(fault.node)
        self.fault, self.on, self.off = fault, on, off
        self._flapper: threading.Thread | None = None
        self._failure: Exception | None = None

    def __repr__(self) -> str:
        return f"Flapping({self.fault}, on={self.on:g}, off={self.off:g})"

    def validate(self) -> None:
        self.fault.validate()

    def touches(self) -> set[str]:
        return self.fault.touches()

    def inject(self, undo: Undo) -> None:
        proof, stop = Proof(self.fault, self.recorder), threading.Event()
        self._turn_on(proof)

        def flap() -> None:
            self._failure = attempt(lambda: self._flap(proof, stop))

        self._flapper = threading.Thread(target=flap, name=repr(self), daemon=True)
        undo.add(self._flapper.join)
        undo.add(stop.set)
        self._flapper.start()

    def probe(self) -> bool:
        running = bool(self._flapper and self._flapper.is_alive())
        failure, self._failure = self._failure, None
        raise_together([failure])
        return running

    def _flap(self, proof: Proof, stop: threading.Event) -> None:
        clock = self.node.network.clock
        while True:
            stop.wait(clock.real_seconds(self.on))
            lapsed = attempt(proof.check_present)
            self.recorder.step(StepKind.OFF)
            raise_together([lapsed, attempt(proof.heal)])
            if stop.wait(clock.real_seconds(self.off)):
                return
            self._turn_on(proof)

    def _turn_on(self, proof: Proof) -> None:
        proof.check_absent()
        self.recorder.step(StepKind.ON)
        proof.inject()
