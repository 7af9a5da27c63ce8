"""The product beside the plain baseline."""

import time
from statistics import mean

from benchmarks.baseline import plain_pool, run_one_job
from benchmarks.timing import interleaved, time_tests
from containers.concurrency import in_parallel
from containers.engine import engine
from harness import Pool

PRODUCT_TESTS = """
import pytest

@pytest.mark.parametrize("n", range({count}))
def test_job(pool, n):
    pool.submit(executable="/bin/true").expect_completed()
"""
PLAIN_TESTS = """
import pytest
from benchmarks.baseline import plain_pool, run_one_job

@pytest.mark.parametrize("n", range({count}))
def test_job(n):
    with plain_pool() as hosts:
        run_one_job(hosts)
"""


def compare(work, rounds, product, plain):
    ours, theirs = interleaved(rounds, product, plain)
    return f"{work}: {ours:.1f} s against {theirs:.1f} s, ratio {ours / theirs:.2f} (median of {rounds})"


def compare_tests(count, rounds):
    product, plain = (source.format(count=count) for source in (PRODUCT_TESTS, PLAIN_TESTS))
    return compare(f"{count} one-job tests", rounds, lambda: time_tests(product), lambda: time_tests(plain))


def time_until(pool, milestone):
    """From nothing until the milestone is reached. Teardown is left out."""
    started = time.monotonic()
    with pool as running:
        milestone(running)
        return time.monotonic() - started


def suite(rounds=3):
    yield compare_tests(20, rounds)


def single(rounds=5):
    yield compare_tests(1, rounds)


def domain(rounds=3):
    yield compare(
        "a domain pool to its first job",
        rounds,
        lambda: time_until(
            Pool(domain=True), lambda pool: pool.submit(executable="/bin/true").expect_completed()
        ),
        lambda: time_until(plain_pool(domain=True), run_one_job),
    )


def megabytes(node):
    """The container's own memory, and its file cache. Only some storage drivers share that between nodes."""
    memory = engine().api.stats(node.container_name, stream=False, one_shot=True)["memory_stats"]
    cache = memory["stats"]["active_file"] + memory["stats"]["inactive_file"]
    return (memory["usage"] - cache) / 1e6, cache / 1e6


def nodes(rounds=3):
    for count in (10, 100):
        sizes = []

        def product(count=count, sizes=sizes):
            started = time.monotonic()
            with Pool(execute=count) as pool:
                ready = time.monotonic() - started
                sizes += in_parallel(megabytes, pool.execute_nodes[:10])
            return ready

        line = compare(f"{count} nodes ready", rounds, product, lambda n=count: time_until(plain_pool(n), id))
        own, cache = map(mean, zip(*sizes, strict=True))
        yield f"{line}, {own:.1f} MB a node and {cache:.0f} MB of file cache"
