"""Ending an xdist worker's pools with the run.

Left alone, a worker outlives its killed or interrupted controller by 5 s or more, and so would its pools.
"""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Generator
from pathlib import Path

import pytest

_CONTROLLER = os.getppid()


def is_worker(config: pytest.Config) -> bool:
    """Tell whether this process is one of xdist's workers."""
    return hasattr(config, "workerinput")


def _interruption_flag(controller: int) -> Path:
    return Path(tempfile.gettempdir(), f"condor-chaos-interrupted-{controller}")


def end_with_controller(config: pytest.Config, remove_pools: Callable[[], None]) -> None:
    """In a worker, remove the pools and exit once the controller is gone or interrupted."""

    def watch() -> None:
        flag = _interruption_flag(_CONTROLLER)
        while os.getppid() == _CONTROLLER and not flag.exists():
            time.sleep(0.2)
        try:
            remove_pools()
        finally:
            os._exit(pytest.ExitCode.INTERRUPTED)

    if is_worker(config):
        threading.Thread(target=watch, name="controller watch", daemon=True).start()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_sessionfinish(session: pytest.Session, exitstatus: int) -> Generator[None, None, None]:
    """xdist waits for its workers inside this hook."""
    if exitstatus != pytest.ExitCode.INTERRUPTED or not session.config.pluginmanager.has_plugin("dsession"):
        return (yield)
    flag = _interruption_flag(os.getpid())
    flag.touch()
    try:
        return (yield)
    finally:
        flag.unlink()
