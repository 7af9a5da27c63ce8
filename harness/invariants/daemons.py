"""The invariant that daemons stay up."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from harness.invariants.history import Breach, History
from harness.timeline.timeline import FaultStep, LogLine

# A master reports on its daemons. Status 99 asks it not to restart one.
_DEATH = re.compile(r"The \w+ \(pid \d+\) (died due to|exited with status (?!0\b|99\b)|was killed because)")
# Any daemon, shadow or starter says this itself: SIGILL, SIGBUS, SIGFPE or SIGSEGV. No fault excuses those.
_OWN_FAULT = re.compile(r"Caught signal (4|7|8|11):|The \w+ \(pid \d+\) died due to signal (4|7|8|11)\b")

# A master may notice a death only after the fault has been healed.
AFTERMATH = timedelta(seconds=30)


def crashes(history: History) -> Iterator[Breach]:
    for line in history.lines:
        is_death = "MasterLog" in line.path and _DEATH.search(line.text)
        if _OWN_FAULT.search(line.text) or (is_death and not _is_excused(line, history.fault_steps)):
            yield Breach(f"{line.node} {line.log}: {line.text}")


def _is_excused(death: LogLine, steps: Sequence[FaultStep]) -> bool:
    """Whether a fault that can end daemons on that node was acting."""
    unhealed = set[str]()
    for step in (step for step in steps if death.node in step.endangered and step.position < death.position):
        if death.time < step.time + AFTERMATH:
            return True
        if step.step == "injecting":
            unhealed.add(step.fault)
        elif step.step in ("healing", "not injected"):
            unhealed.discard(step.fault)
    return bool(unhealed)
