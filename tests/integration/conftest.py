"""A run of pytest, for tests that end a part of it at a random moment."""

import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from containers.concurrency import ticks
from containers.ownership import OWNER_LABEL

# Real seconds that a pool takes to start, and busy_pool.py to go through its steps, on an idle machine.
PHASE_SECONDS = 3
# Ample for a loaded machine, and below the minute after which waits and commands give up by themselves.
ENDING_SECONDS = 45
NEXT_RUN = "from containers.network import Network; n = Network(['cm']); n.create(); n.remove()"


class BusyRun:
    def __init__(self, folder, client, environment):
        self._folder, self._api = folder, client.api
        # With a cache of its own, its owners' locks stand apart, and no other test's run sweeps for it.
        self._environment = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache"), **environment}
        self._owners = set()
        shutil.copy(Path(__file__).with_name("busy_pool.py"), folder / "test_busy.py")
        # A shell's background job would pass on an ignored SIGINT.
        command = ["env", "--default-signal=INT", sys.executable, "-m", "pytest", "--chaos-report=out"]
        with (folder / "output").open("w") as output:
            self.process = subprocess.Popen(
                command, cwd=folder, env=self._environment, stdout=output, stderr=output
            )

    @property
    def output(self):
        return (self._folder / "output").read_text()

    def containers(self):
        return self._owned(lambda filters: self._api.containers(all=True, filters=filters))

    def networks(self):
        return self._owned(lambda filters: self._api.networks(filters=filters))

    def wait_for_moment(self, phase, chance):
        begun = {"start-up": self.networks, "work": (self._folder / "working").exists}[phase]
        assert any(begun() or self.process.poll() is not None for _ in ticks(120)), self.output
        time.sleep(chance.uniform(0, PHASE_SECONDS))
        assert self.process.poll() is None, self.output

    def expect_error(self, *complaints):
        (self._folder / "struck").touch()
        struck = time.monotonic()
        status = self.process.wait(ENDING_SECONDS)
        print(f"ended after {time.monotonic() - struck:.1f} s\n{self.output}")
        assert status == pytest.ExitCode.TESTS_FAILED
        summary = self.output.splitlines()[-1]
        assert " error" in summary
        assert not any(outcome in summary for outcome in ("passed", "failed", "skipped"))
        assert "HarnessError: " in self.output
        assert any(complaint in self.output for complaint in complaints)

    def expect_next_run_to_leave_nothing(self):
        subprocess.run([sys.executable, "-c", NEXT_RUN], env=self._environment, check=True, timeout=120)
        assert (self.containers(), self.networks()) == ([], [])

    def _owned(self, listing):
        self._owners.update(lock.stem for lock in self._folder.glob("cache/**/owners/*.lock"))
        return [thing for owner in self._owners for thing in listing({"label": f"{OWNER_LABEL}={owner}"})]


@pytest.fixture
def busy_run(tmp_path_factory):
    """Starts a BusyRun, whose pool is on that client's engine."""
    runs = []

    def start(client, **environment):
        runs.append(BusyRun(tmp_path_factory.mktemp("busy"), client, environment))
        return runs[-1]

    yield start
    for run in runs:
        run.process.kill()
        run.process.wait()


@pytest.fixture(params=os.environ.get("CONDOR_CHAOS_TEST_SEEDS", "2").split(), ids="seed {}".format)
def chance(request):
    """For a longer search: CONDOR_CHAOS_TEST_SEEDS="$(seq 20)"."""
    return random.Random(request.node.name)
