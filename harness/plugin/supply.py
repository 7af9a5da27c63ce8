"""Giving each test an unused pool: started ahead of need, and removed in the background."""

import threading
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest
from filelock import BaseFileLock, FileLock, Timeout

from containers.concurrency import attempt, in_parallel, raise_together
from containers.engine import engine_cores, engine_key
from containers.errors import HarnessError
from harness.plugin.description import pool_arguments
from harness.plugin.workers import end_with_controller
from harness.pool.layout import ensure_images, images_are_built
from harness.pool.pool import Pool

# A pool takes longer to start than a short test takes to run, so one ahead is not enough.
POOLS_AHEAD = 2
# Live pools for each of the engine's cores, over all workers. Pools started ahead may use half.
POOLS_PER_CORE = 4


class Order:
    """One pool's life, on a thread of its own: wait for a place, start, wait to be done with, remove."""

    def __init__(self, pool: Pool, places: list[Path]) -> None:
        self.pool = pool
        self._places = places
        self._needed, self._finished = threading.Event(), threading.Event()
        self._started: Future[None] = Future()
        self._removed: Future[Exception | None] = Future()
        threading.Thread(target=self._live, name=repr(pool), daemon=True).start()

    def take(self) -> Pool:
        """Raises the start-up error, if there was one, in the test that the pool is for."""
        self._needed.set()
        self._started.result()
        return self.pool

    def finish(self) -> None:
        self._finished.set()

    def abort(self) -> Exception | None:
        """Cut a start short, and wait until the pool is gone."""
        self.finish()
        return attempt(self.pool.remove) or self._removed.result()

    @property
    def is_gone(self) -> bool:
        return self._removed.done() and not self._removed.result()

    def _live(self) -> None:
        place = None
        try:
            place = self._find_place()
            self.pool.start()
            self._started.set_result(None)
            self._finished.wait()
        except Exception as error:
            self._started.set_exception(error)
        outcome = attempt(self.pool.remove)
        if place:
            place.release()
        self._removed.set_result(outcome)

    def _find_place(self) -> BaseFileLock:
        while not self._finished.is_set():
            # From the far end once needed, to leave the others for pools that start ahead.
            for path in (
                self._places[::-1] if self._needed.is_set() else self._places[: len(self._places) // 2]
            ):
                with suppress(Timeout):
                    return FileLock(path, blocking=False).acquire().lock
            self._finished.wait(0.05)
        raise HarnessError("The pool was no longer wanted.")


class Supply:
    def __init__(self, config: pytest.Config, run_folder: Path) -> None:
        self._capture = config.pluginmanager.get_plugin("capturemanager")
        self._run_folder = run_folder
        self._ahead: dict[pytest.Item, Order] = {}
        self._orders: list[Order] = []
        end_with_controller(config, self.close)

    def take(self, test: pytest.Item, upcoming: list[pytest.Item]) -> Order:
        order = self._ahead.pop(test, None)
        for skipped in self._ahead.keys() - set(upcoming):
            self._ahead.pop(skipped).finish()
        if not order:
            pool = Pool(**pool_arguments(test))
            # A first build takes a minute, which must not pass in silence.
            with self._capture.global_and_fixture_disabled() if self._capture else nullcontext():
                ensure_images(pool.spec)
            order = self._order(pool)
        order.take()
        # A fast clock needs the machine to itself, and would run on while its pool waited.
        for later in upcoming[:POOLS_AHEAD] if order.pool.spec.clock == 1 else []:
            with suppress(HarnessError):  # That test will meet the same error, and report it.
                if later not in self._ahead and not self._start_ahead(later):
                    break
        return order

    def close(self) -> None:
        raise_together(in_parallel(Order.abort, self._orders))

    def _start_ahead(self, test: pytest.Item) -> bool:
        pool = Pool(**pool_arguments(test))
        if pool.spec.clock != 1 or not images_are_built(pool.spec):
            return False
        self._ahead[test] = self._order(pool)
        return True

    def _order(self, pool: Pool) -> Order:
        count = POOLS_PER_CORE * engine_cores()
        order = Order(pool, [self._run_folder / f"pool-{engine_key()}-{n}.lock" for n in range(count)])
        self._orders = [*(old for old in self._orders if not old.is_gone), order]
        return order
