"""Doing several things at once, and waiting for what cannot be pushed."""

import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from containers.errors import HarnessError

Item = TypeVar("Item")
Result = TypeVar("Result")

# More than this only makes requests queue inside the engine.
MAX_THREADS = 8
# A pause between looks is at least this many times the last look, up to so many seconds.
BACKOFF, MAX_PAUSE = 2, 1
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def in_parallel(action: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Give the results in the items' order. The first exception is raised without waiting for the rest."""
    executor = ThreadPoolExecutor(MAX_THREADS)
    try:
        futures = [executor.submit(action, item) for item in items]
        done, _ = wait(futures, return_when=FIRST_EXCEPTION)
        for future in futures:
            if future in done:
                future.result()
        return [future.result() for future in futures]
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


def attempt(step: Callable[[], object]) -> Exception | None:
    """Run the step, and give what it raised."""
    try:
        step()
    except Exception as error:
        return error
    return None


def raise_together(failures: Iterable[Exception | None]) -> None:
    """Report every step that failed, once all have been attempted."""
    # One lost node fails many steps in the same words.
    errors = list({(type(error), str(error)): error for error in failures if error}.values())
    if len(errors) == 1:
        raise errors[0]
    if errors:
        summary = "\n".join(f"- {error}" for error in errors)
        raise HarnessError(f"{len(errors)} steps failed:\n{summary}") from ExceptionGroup("steps", errors)


def ticks(seconds: float, every: float = 0.05) -> Iterator[None]:
    """Yield now, then repeatedly; the last time is after `seconds`, so a slow check gets its turn."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        began = time.monotonic()
        yield
        # On a busy machine, eager looks would take the processor from what they are waiting for.
        pause = max(every, min(BACKOFF * (time.monotonic() - began), MAX_PAUSE))
        time.sleep(max(0, min(pause, deadline - time.monotonic())))
    yield


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Let a clean-up finish. A signal that would have cut it short takes effect afterwards."""
    if threading.current_thread() is not threading.main_thread():  # Only that one handles signals.
        yield
        return
    arrived: list[int] = []
    handlers = {
        number: signal.signal(number, lambda received, _: arrived.append(received)) for number in STOP_SIGNALS
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if arrived:
            signal.raise_signal(arrived[0])
