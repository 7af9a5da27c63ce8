"""Timing, and pytest as a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median


def timed(action, *arguments):
    started = time.monotonic()
    action(*arguments)
    return time.monotonic() - started


def interleaved(rounds, *measurements):
    """The median of each, taken in turn so that all meet the same drift of the machine."""
    results = [[measure() for measure in measurements] for _ in range(rounds)]
    return [median(column) for column in zip(*results, strict=True)]


def time_tests(source, *command):
    """Seconds that a process takes to run a test file. It must pass."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_it.py").write_text(source)
        environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
        # Hypothesis is installed only for this project's own tests, and is slow to load.
        environment["PYTEST_ADDOPTS"] = "-p no:hypothesispytest"
        started = time.monotonic()
        result = subprocess.run(
            [*(command or (sys.executable, "-m", "pytest")), "test_it.py"],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=1800,
        )
        if result.returncode:
            sys.exit(result.stdout + result.stderr)
        return time.monotonic() - started
