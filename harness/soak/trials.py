"""Running a plan on an unused pool, and many plans side by side."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from containers.errors import HarnessError, NothingToHit, Unsupported
from harness.invariants.judge import InvariantViolated
from harness.pool.injection import Injection
from harness.pool.pool import Pool
from harness.runner.runner import Runner
from harness.soak.plan import Plan, Step
from harness.soak.workload import Workload
from harness.spec.pool import INVARIANTS

REPEATS = 5


@dataclass
class Progress:
    """How far a plan has come."""

    struck: list[Step] = field(default_factory=list)
    skipped: list[Exception] = field(default_factory=list)
    """Why each step that did not strike was left out."""
    runs: int = 0


def carry_out(
    plan: Plan,
    pool: Pool,
    progress: Progress,
    real_seconds: float = math.inf,
    announce: Callable[[Step], object] = lambda _: None,
) -> None:
    """Run the plan over a workload until an invariant breaks. After `real_seconds`, no more faults begin."""
    workload, injections = Workload(pool), dict[int, Injection]()
    deadline = time.monotonic() + real_seconds

    def work(pool_seconds: float) -> None:
        workload.run(max(0, min(pool_seconds, (deadline - time.monotonic()) * pool.spec.clock)))

    for wait, kind, number, step in plan.actions():
        work(wait)
        if time.monotonic() >= deadline:
            break
        if kind == "inject":
            try:
                injections[number] = workload.inject(step.build(pool))
                progress.struck.append(step)
                announce(step)
            except (NothingToHit, Unsupported) as reason:
                progress.skipped.append(reason)
        elif number in injections:
            injections[number].heal()
    work(0 if plan.steps else plan.seconds)
    workload.finish()
    progress.runs = sum(map(len, workload.runs.values()))
    if plan.steps and not progress.struck:
        raise HarnessError(
            " ".join(["No fault took effect, so this proves nothing.", *map(str, progress.skipped)])
        )


class Trials:
    """Asks whether plans break one invariant. A trial that the harness could not finish says neither."""

    def __init__(self, arguments: Mapping[str, Any], invariant: str, at_once: int) -> None:
        self._arguments = {**arguments, "allow": [name for name in INVARIANTS if name != invariant]}
        self._at_once = at_once
        self._repeats: dict[str, list[bool]] = {}
        self.errors: list[str] = []

    def first_to_fail(self, plans: Sequence[Plan], deadline: float) -> Plan | None:
        """Find a plan that fails, and does so again: a busy machine can break a pool once with any plan."""
        while verdicts := self._run(plans, deadline, until_one_breaks=True):
            last, broke = verdicts[-1]
            if not broke:
                break
            if any(self.repeat(last)):
                return last
            plans = [plan for plan in plans if plan not in [judged for judged, _ in verdicts]]
        return None

    def repeat(self, plan: Plan) -> list[bool]:
        """Run the plan several times, and say for each run whether it broke the invariant."""
        if (key := plan.as_json()) not in self._repeats:
            self._repeats[key] = [broke for _, broke in self._run([plan] * REPEATS, math.inf, False)]
        return self._repeats[key]

    def _run(self, plans: Sequence[Plan], deadline: float, until_one_breaks: bool) -> list[tuple[Plan, bool]]:
        verdicts: list[tuple[Plan, bool]] = []
        with Runner(self._at_once) as runner:
            runs = {}
            for plan in plans:
                pool = Pool(**self._arguments)
                runs[runner.submit(pool, partial(carry_out, plan, pool, Progress()), lambda error: error)] = (
                    plan
                )
            try:
                for run in as_completed(runs, None if deadline == math.inf else deadline - time.monotonic()):
                    error = run.result()
                    if error and not isinstance(error, InvariantViolated):
                        self.errors.append(str(error))
                        continue
                    verdicts.append((runs[run], bool(error)))
                    if error and until_one_breaks:
                        break
            except TimeoutError:
                self.errors.append("The time for shrinking ran out.")
        return verdicts
