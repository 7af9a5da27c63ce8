"""What must hold in every pool, whatever a test expects. Each is a pure function of a History."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from harness.invariants import daemons, jobs, recovery, storms
from harness.invariants.history import Breach, History

INVARIANTS: dict[str, Callable[[History], Iterable[Breach]]] = {
    "job-lost": jobs.lost,
    "double-run": jobs.double_runs,
    "unexplained-rerun": jobs.unexplained_reruns,
    "event-order": jobs.illegal_orders,
    "reconnect-storm": storms.reconnect_storms,
    "restart-storm": storms.restart_storms,
    "daemon-crash": daemons.crashes,
    "leftovers": recovery.leftovers,
    "no-recovery": recovery.stalls,
}


@dataclass(frozen=True)
class Violation:
    invariant: str
    breach: Breach

    def __str__(self) -> str:
        return f"{self.invariant}: {self.breach.text}"


def violations(history: History, allowed: Collection[str] = ()) -> list[Violation]:
    return [
        Violation(name, breach)
        for name, check in INVARIANTS.items()
        if name not in allowed
        for breach in check(history)
    ]
