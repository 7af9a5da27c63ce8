"""A pool that is made ready ahead of need, and removed in the background."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from containers.concurrency import attempt
from containers.errors import HarnessError
from harness.pool.pool import Pool

# Real seconds for which a pool may have been ready when its test begins. A busy machine delays it as much.
MAX_AGE = 2


class PoolLease:
    """One pool's life, on a thread of its own: wait for a place, start, wait to be done with, remove.

    Only its hosts are made ahead, since daemons age. If it `is_due_soon`, they start ahead too, and the pool
    is replaced should it have to wait after all.
    """

    def __init__(self, make_pool: Callable[[], Pool], places: list[Path], is_due_soon: bool) -> None:
        self.pool = make_pool()
        self._make_pool, self._places, self._is_due_soon = make_pool, places, is_due_soon
        self._needed, self._finished = threading.Event(), threading.Event()
        self._started: Future[None] = Future()
        self._removed: Future[Exception | None] = Future()
        threading.Thread(target=self._live, name=repr(self.pool), daemon=True).start()

    def take(self) -> Pool:
        """Wait for the pool to be ready. An error of its start is raised here, in the test that it is for."""
        self._needed.set()
        self._started.result()
        return self.pool

    def finish(self) -> None:
        """Have the pool removed, and do not wait for that."""
        self.pool.retire()
        self._finished.set()
        self._needed.set()

    def abort(self) -> Exception | None:
        """Cut a start short, and wait until the pool is gone."""
        self.finish()
        return attempt(self.pool.remove) or self._removed.result()

    @property
    def is_gone(self) -> bool:
        """Whether the pool has been removed, with no error."""
        return self._removed.done() and not self._removed.result()

    def _live(self) -> None:
        place = None
        try:
            place = self._find_place()
            self._start()
            self._started.set_result(None)
            self._finished.wait()
        except Exception as error:
            self._started.set_exception(error)
        failure = attempt(self.pool.remove)
        if place:
            place.release()
        self._removed.set_result(failure)

    def _start(self) -> None:
        self.pool.prepare()
        if self._is_due_soon:
            self.pool.start_daemons()
            if self._needed.wait(MAX_AGE):
                return
            self.pool.remove()
            self.pool = self._make_pool()
            self.pool.prepare()
        self._needed.wait()
        if not self._finished.is_set():
            self.pool.start_daemons()

    def _find_place(self) -> BaseFileLock:
        while not self._finished.is_set():
            # From the far end once needed, to leave the others for pools that start ahead.
            places = self._places[::-1] if self._needed.is_set() else self._places[: len(self._places) // 2]
            for path in places:
                with suppress(Timeout):
                    return FileLock(path, blocking=False).acquire().lock
            self._finished.wait(0.05)
        raise HarnessError("The pool was no longer wanted.")
