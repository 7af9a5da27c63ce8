import signal
import subprocess
import sys
import time

import pytest

from containers.concurrency import ticks
from containers.engine import engine
from containers.network import Network
from harness import Pool

STUCK_TEST = """
import pathlib
from harness import Event

def test_stuck(pool):
    job = pool.submit(executable="/bin/true", hold=True)
    pathlib.Path("network").write_text(pool["cm"].network.name)
    job.expect_events(Event.EXECUTE, within=300)
"""


def containers_of(network):
    return engine().api.containers(all=True, filters={"name": network})


def exists(network):
    return bool(engine().api.networks(names=[network]))


@pytest.mark.parametrize("workers", ["0", "2"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda ending: ending.name)
def test_an_ended_run_leaves_nothing_and_the_sweep_spares_a_live_one(tmp_path, ending, workers):
    (tmp_path / "test_stuck.py").write_text(STUCK_TEST)
    note = tmp_path / "network"
    # A shell's background job would pass on an ignored SIGINT.
    command = ["env", "--default-signal=INT", sys.executable, "-m", "pytest", "-n", workers]
    with Pool(execute=0) as live, subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as run:
        try:
            assert any(note.exists() and note.read_text() for _ in ticks(120))
            network = note.read_text()
            assert len(containers_of(network)) == 3
        finally:
            run.send_signal(ending)
        signalled = time.monotonic()
        assert any(not containers_of(network) for _ in ticks(30))
        print(f"containers gone after {time.monotonic() - signalled:.1f} s")
        run.wait(60)

        next_run = "from harness import Pool\nwith Pool(execute=0): pass"
        subprocess.run([sys.executable, "-c", next_run], check=True, timeout=120)

        assert not exists(network)
        assert live.submit(executable="/bin/true", hold=True).id == "1.0"


def test_the_sweep_spares_a_live_runs_network_that_has_no_containers_yet():
    network = Network(["cm"])
    network.create()
    try:
        subprocess.run([sys.executable, "-c", "from containers.ownership import sweep; sweep()"], check=True)
        assert exists(network.name)
    finally:
        network.remove()


def test_a_pool_is_gone_when_its_block_ends():
    with Pool() as pool:
        network = pool["cm"].network.name
    assert not containers_of(network)
    assert not exists(network)
