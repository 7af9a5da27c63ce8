"""Running work on unused pools, alone or side by side, and giving each one's result."""

import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Self, TypeVar

from containers.concurrency import attempt, in_parallel, raise_together, signals_deferred
from containers.engine import engine_cores
from containers.errors import HarnessError
from harness.evidence import Result, collect, outline
from harness.pool.pool import Pool
from harness.runner.outcomes import ending_of

Conclusion = TypeVar("Conclusion")


class Runner:
    """A `with` block that leaves no pool behind, however it ends."""

    def __init__(self, at_once: int = 1) -> None:
        self._executor = ThreadPoolExecutor(at_once)
        self._starting = threading.Semaphore(engine_cores())  # More starts at once could time out.
        self._pools: list[Pool] = []
        self._is_over = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with signals_deferred():
            self._is_over = True
            self._executor.shutdown(wait=False, cancel_futures=True)
            raise_together(in_parallel(lambda pool: attempt(pool.remove), self._pools))

    def submit(
        self, pool: Pool, body: Callable[[], object], conclude: Callable[[Exception | None], Conclusion]
    ) -> Future[Conclusion]:
        """Start the pool, run the body and judge it. `conclude` gets any error before the pool is removed."""

        def start_and_judge() -> None:
            with self._starting:
                pool.start()
            with pool.judged():
                body()

        def run() -> Conclusion:
            try:
                error = attempt(start_and_judge)
                if self._is_over:
                    raise HarnessError("The run was over, and its pool has been removed.")
                return conclude(error)
            finally:
                pool.remove()

        self._pools.append(pool)
        return self._executor.submit(run)


def ended_by(result: Result, error: Exception | None) -> Result:
    """Give the result the outcome and the message that go with the error."""
    if not error:
        return result
    ending = ending_of(error)
    result = replace(result, outcome="error" if ending == "bad input" else ending, message=str(error))
    if ending == "error" and not isinstance(error, HarnessError):  # A slip of the harness's own.
        return replace(result, message=repr(error), details="".join(traceback.format_exception(error)))
    return result


def with_evidence(pool: Pool, folder: Path, result: Result, error: Exception | None) -> Result:
    """Give a result that went wrong a bundle beneath `folder`, and any other an outline of its timeline."""
    return collect(pool, folder, result, error) if result.went_wrong else outline(pool, result)
