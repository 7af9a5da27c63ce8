"""Running a plan on an unused pool, and many plans side by side."""

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from typing import Any

from containers.concurrency import attempt, in_parallel, raise_together
from containers.errors import HarnessError, NothingToHit, Unsupported
from harness.invariants import INVARIANTS
from harness.invariants.inspection import InvariantViolated
from harness.pool.injection import Injection
from harness.pool.pool import Pool
from harness.soak.plan import Plan, Step
from harness.soak.workload import Workload

REPEATS = 5


@dataclass
class Progress:
    struck: list[Step] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Each with its reason."""
    runs: int = 0


def carry_out(
    plan: Plan,
    pool: Pool,
    progress: Progress,
    real_seconds: float = math.inf,
    announce: Callable[[Step], object] = lambda _: None,
) -> None:
    """Raises InvariantViolated as soon as one is. After `real_seconds`, no more faults begin."""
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
                progress.skipped.append(str(reason))
        elif number in injections:
            injections[number].heal()
    work(0 if plan.steps else plan.seconds)
    workload.finish()
    progress.runs = sum(map(len, workload.runs.values()))
    if plan.steps and not progress.struck:
        raise HarnessError(" ".join(["No fault took effect, so this proves nothing.", *progress.skipped]))


class Trials:
    """Asks whether plans break one invariant. A trial that the harness could not finish says neither."""

    def __init__(self, arguments: Mapping[str, Any], invariant: str, at_once: int) -> None:
        self._arguments = {**arguments, "allow": [name for name in INVARIANTS if name != invariant]}
        self._at_once = at_once
        self._repeats: dict[str, list[bool]] = {}
        self.errors: list[str] = []

    def first_to_fail(self, plans: Sequence[Plan], deadline: float) -> Plan | None:
        """It must fail again when repeated, since a busy machine can break a pool once with any plan."""
        while verdicts := self._run(plans, deadline, until_one_breaks=True):
            last, broke = verdicts[-1]
            if not broke:
                break
            if any(self.repeat(last)):
                return last
            plans = [plan for plan in plans if plan not in [judged for judged, _ in verdicts]]
        return None

    def repeat(self, plan: Plan) -> list[bool]:
        if (key := plan.as_json()) not in self._repeats:
            self._repeats[key] = [broke for _, broke in self._run([plan] * REPEATS, math.inf, False)]
        return self._repeats[key]

    def _run(self, plans: Sequence[Plan], deadline: float, until_one_breaks: bool) -> list[tuple[Plan, bool]]:
        pools, over = [Pool(**self._arguments) for _ in plans], threading.Event()
        verdicts: list[tuple[Plan, bool]] = []
        executor = ThreadPoolExecutor(self._at_once)
        futures = {
            executor.submit(self._try, plan, pool, over): plan
            for plan, pool in zip(plans, pools, strict=True)
        }
        try:
            for future in as_completed(
                futures, None if deadline == math.inf else deadline - time.monotonic()
            ):
                if (broke := future.result()) is not None:
                    verdicts.append((futures[future], broke))
                if broke and until_one_breaks:
                    break
        except TimeoutError:
            self.errors.append("The time for shrinking ran out.")
        finally:
            over.set()
            executor.shutdown(wait=False, cancel_futures=True)
            raise_together(in_parallel(lambda pool: attempt(pool.remove), pools))
        return verdicts

    def _try(self, plan: Plan, pool: Pool, over: threading.Event) -> bool | None:
        try:
            carry_out(plan, pool.start(), Progress())
        except InvariantViolated:
            return True
        except HarnessError as error:
            if not over.is_set():  # Otherwise its pool was removed beneath it.
                self.errors.append(str(error))
            return None
        finally:
            pool.remove()
        return False
