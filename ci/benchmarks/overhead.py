"""What the harness itself costs."""

import json
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path
from statistics import median, quantiles

from benchmarks.timing import interleaved, time_tests, timed
from benchmarks.versus import PRODUCT_TESTS
from containers.engine import engine
from harness import Event, Pool
from harness.timeline.timeline import JobEvent, Timeline

COMMAND = str(Path(sys.executable).with_name("condor-chaos"))

# Clock ticks of the control channel and of all that it ran or still runs, apart from HTCondor's daemons.
HARNESS_TICKS = r"""
for pid in $(pgrep --full 'sshd|follow_events'); do cut -d')' -f2 /proc/$pid/stat 2> /dev/null; done |
    awk '{ticks += $12 + $13 + $14 + $15} END {print ticks}'
"""


def one_job(**arguments):
    """Seconds until the pool is ready, and until its first job has completed."""
    started = time.monotonic()
    with Pool(**arguments) as pool:
        ready = time.monotonic() - started
        pool.submit(executable="/bin/true").expect_completed()
        return ready, time.monotonic() - started


def start(rounds=30):
    ready, done = zip(*(one_job() for _ in range(rounds)), strict=True)
    yield f"{rounds} pools in a row: ready in {median(ready):.1f} s (slowest {max(ready):.1f})"
    yield f"job done at {median(done):.1f} s (slowest {max(done):.1f}; first ten {median(done[:10]):.1f})"


def interfaces(rounds=1):
    """Whole processes, also on shapes that nothing was tuned for."""
    for shape in ({}, {"execute": 5, "htcondor": "25.14"}, {"domain": True, "file_server": True}):
        source = f"{PRODUCT_TESTS.format(count=1)}\npytestmark = pytest.mark.pool(**{shape})"
        script = (
            f"from harness import Pool\nwith Pool(**{shape}) as pool:\n"
            "    pool.submit(executable='/bin/true').expect_completed()"
        )
        fixture, library, command = interleaved(
            rounds,
            lambda source=source: time_tests(source),
            lambda script=script: time_tests(script, sys.executable),
            lambda source=source: time_tests(source, COMMAND, "run"),
        )
        yield f"{shape}: fixture {fixture:.1f} s, Pool {library:.1f} s, command line {command:.1f} s"


def latency(rounds=200):
    with Pool(execute=0) as pool:
        job, delays = pool.submit(executable="/bin/true"), []
        toggle = f"while sleep 0.1; do condor_hold {job.id}; sleep 0.1; condor_release {job.id}; done"
        pool["ap"].run(f"({toggle}) &> /dev/null &", user="alice")
        for kind in (Event.JOB_HELD, Event.JOB_RELEASED) * (rounds // 2):
            [event] = job.expect_events(kind)
            delays.append((time.time() - event.time.timestamp()) * 1000)
    yield f"median {median(delays):.0f} ms, 95th percentile {quantiles(delays, n=20)[-1]:.0f} ms"


def cpu_seconds(pool):
    """The harness's, here and inside the nodes, and HTCondor's."""
    nodes = [pool["cm"], pool["ap"], *pool.execute_nodes]
    inside = sum(int(node.run(HARNESS_TICKS).stdout) for node in nodes) / 100
    readings = (engine().api.stats(node.container_name, stream=False, one_shot=True) for node in nodes)
    total = sum(reading["cpu_stats"]["cpu_usage"]["total_usage"] for reading in readings) / 1e9
    return time.process_time() + inside, total - inside


def bytes_per_event(events):
    tracemalloc.start()
    timeline = Timeline()
    for event in events:
        timeline.add_event("ap", json.loads(json.dumps(dict(event.ad))), f"{event.text} ")
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return size / len(events)


def follow(rounds=2000):
    # Without file transfer HTCondor spends least on a job, which is the harder case for the ratio.
    with Pool(execute=2, config="FILESYSTEM_DOMAIN = pool.test") as pool:
        before = cpu_seconds(pool)
        for job in pool.submit_many(rounds, executable="/bin/true", initialdir="/tmp"):
            job.expect_completed()
        harness, htcondor = (now - then for now, then in zip(cpu_seconds(pool), before, strict=True))
        events = [entry for entry in pool.timeline if isinstance(entry, JobEvent)]
    yield f"{rounds} jobs: harness {harness:.1f}, HTCondor {htcondor:.1f} CPU-s, {harness / htcondor:.1%}"
    for part in (events[::10], events):
        yield f"{len(part)} events: {bytes_per_event(part):.0f} bytes each"


def imports(rounds=21):
    unrelated, plain = "def test_sum(): assert 1 + 1 == 2", (sys.executable, "-m", "pytest")
    helping, with_plugin, without = interleaved(
        rounds,
        lambda: timed(lambda: subprocess.run([COMMAND, "--help"], check=True, capture_output=True)),
        lambda: time_tests(unrelated),
        lambda: time_tests(unrelated, *plain, "-p", "no:condor_chaos"),
    )
    yield f"--help {helping:.2f} s; the plugin adds {(with_plugin - without) * 1000:.0f} ms to pytest"
