"""Giving each test an unused pool."""

from contextlib import nullcontext

import pytest

from containers.concurrency import attempt, raise_together
from harness.plugin.description import pool_arguments
from harness.plugin.workers import end_with_controller
from harness.pools.layout import ensure_images
from harness.pools.pool import Pool


class Supply:
    def __init__(self, config: pytest.Config) -> None:
        self._capture = config.pluginmanager.get_plugin("capturemanager")
        self._live: set[Pool] = set()
        end_with_controller(config, self.close)

    def take(self, test: pytest.Item) -> Pool:
        pool = Pool(**pool_arguments(test))
        # A first build takes a minute, which must not pass in silence.
        with self._capture.global_and_fixture_disabled() if self._capture else nullcontext():
            ensure_images(pool.spec)
        self._live.add(pool)
        return pool.start()

    def discard(self, pool: Pool) -> None:
        pool.remove()
        self._live.discard(pool)

    def close(self) -> None:
        raise_together([attempt(pool.remove) for pool in self._live.copy()])
