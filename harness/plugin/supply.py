"""Giving each test an unused pool, with those of the next tests on their way."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

import pytest

from containers.concurrency import in_parallel, raise_together, signals_deferred
from containers.engine import engine_cores, engine_key
from containers.errors import HarnessError
from harness.plugin.description import pool_arguments
from harness.plugin.pools import record_versions
from harness.plugin.upcoming import upcoming_pool_tests
from harness.pool.context import context
from harness.pool.images import ensure_images, images_are_built
from harness.pool.pool import Pool
from harness.runner.lease import PoolLease
from pytest_condor_chaos.workers import end_with_controller

# A pool takes longer to start than a short test takes to run, so one ahead is not enough.
POOLS_AHEAD = 2
# Live pools for each of the engine's cores, over all workers. Pools started ahead may use half.
POOLS_PER_CORE = 4
# Real seconds. After a test as short as this, the next ones are likely to be short too.
SHORT_TEST = 3


class Supply:
    """The pools of one process's tests."""

    def __init__(self, config: pytest.Config, run_folder: Path) -> None:
        self._capture = config.pluginmanager.get_plugin("capturemanager")
        self._run_folder = run_folder
        self._ahead: dict[pytest.Item, PoolLease] = {}
        self._leases: list[PoolLease] = []
        self._last_taken = time.monotonic()
        end_with_controller(config, self.close)

    @contextmanager
    def lend(self, test: pytest.Item) -> Iterator[Pool]:
        """Give the test its pool, and have it removed afterwards."""
        lease = self._take(test, upcoming_pool_tests(test))
        context.on_start(lease.pool)
        record_versions(test)
        yield lease.pool
        lease.finish()

    def _take(self, test: pytest.Item, upcoming: list[pytest.Item]) -> PoolLease:
        """Wait for the test's pool to be ready, and begin those of the upcoming tests."""
        is_quick_run = time.monotonic() - self._last_taken < SHORT_TEST
        lease = self._ahead.pop(test, None)
        for skipped in self._ahead.keys() - set(upcoming):
            self._ahead.pop(skipped).finish()
        if not lease:
            # A first build takes a minute, which must not pass in silence.
            with self._capture.global_and_fixture_disabled() if self._capture else nullcontext():
                ensure_images(Pool(**pool_arguments(test)).spec)
            lease = self._lease(test, is_due_soon=False)
        if lease.take().spec.clock == 1:  # A fast clock needs the machine to itself.
            for later in upcoming[:POOLS_AHEAD]:
                with suppress(HarnessError):  # That test will meet the same error, and report it.
                    if later not in self._ahead and not self._start_ahead(later, is_quick_run):
                        break
        self._last_taken = time.monotonic()
        return lease

    def close(self) -> None:
        """Remove every pool."""
        with signals_deferred():
            raise_together(in_parallel(PoolLease.abort, self._leases))

    def _start_ahead(self, test: pytest.Item, is_due_soon: bool) -> bool:
        spec = Pool(**pool_arguments(test)).spec
        if spec.clock != 1 or not images_are_built(spec):
            return False
        self._ahead[test] = self._lease(test, is_due_soon)
        return True

    def _lease(self, test: pytest.Item, is_due_soon: bool) -> PoolLease:
        count = POOLS_PER_CORE * engine_cores()
        places = [self._run_folder / f"pool-{engine_key()}-{n}.lock" for n in range(count)]
        lease = PoolLease(partial(Pool, **pool_arguments(test)), places, is_due_soon)
        self._leases = [*(old for old in self._leases if not old.is_gone), lease]
        return lease
