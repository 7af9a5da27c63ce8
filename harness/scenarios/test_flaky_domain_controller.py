"""The domain controller comes and goes, starters hang and fail, and claimed slots do no work."""

import pytest

from fault_injectors import DomainControllerOutage, Flapping
from harness.scenarios import mitigation
from harness.scenarios.known import ALL_FREE, failed_start
from harness.scenarios.measures import throughput

pytestmark = pytest.mark.pool(execute=2, domain=True)

SLOTS = 4
WINDOW = 55


def flaky_controller(pool):
    return Flapping(DomainControllerOutage(pool["dc1"], mode="silent"), on=20, off=10)


@pytest.fixture
def measure(pool, record_property):
    """Keeps the queue full for the length of the window, and reports what came of it."""
    # A user's first two starters on a node race to store the ticket there, and one may fail.
    for node in pool.execute_nodes:
        pool.submit(executable="/bin/true", requirements=f'Machine == "{node.hostname}"').expect_completed()
    pool.expect_slots(ALL_FREE, count=2)

    def run_jobs():
        start = pool.mark()
        pool.submit_many(100, executable="/bin/sleep", arguments="2")
        pool.watch(WINDOW)
        figures = throughput(pool.timeline, start, pool.mark())
        record_property("figures", f"in {WINDOW} s on {SLOTS} slots, {figures}")
        return figures

    return run_jobs


def test_healthy_pool_for_comparison(measure):
    figures = measure()

    assert figures.failed_starts == 0
    assert figures.finished > 5 * SLOTS


def test_symptom_slots_are_claimed_but_starts_fail(pool, measure):
    with pool.inject(flaky_controller(pool)) as outages:
        figures = measure()

        def failed_starts():
            return throughput(pool.timeline, outages.started, pool.mark()).failed_starts

        # How many fit into the window depends on the machine's speed.
        pool.watch(3 * WINDOW, until=lambda: failed_starts() > 3 * SLOTS)
        assert failed_starts() > 3 * SLOTS
        assert figures.wasted_busy + figures.wasted_idle > 3 * figures.finished
        pool["ep1"].log("Starter").expect(r'getpwnam\("alice"\) failed')


@pytest.mark.pool(config=mitigation("pause-without-domain"))
def test_mitigation_nodes_pause_while_the_domain_is_away(pool, measure):
    with pool.inject(flaky_controller(pool)):
        figures = measure()

        assert figures.failed_starts <= 3 * SLOTS
        assert figures.finished > 0
        pool.expect_slots('DomainWorks =?= false && State != "Claimed" && !Start')


def test_recovery_needs_no_hold_and_release_once_users_resolve(pool):
    # Healing also restarts winbind, which can go on refusing users for over five minutes.
    with pool.inject(DomainControllerOutage(pool["dc1"], mode="silent")):
        jobs = pool.submit_many(SLOTS, executable="/bin/true")
        jobs[0].expect_events(*failed_start(pool))

    jobs.expect_completed()
    pool.expect_slots(ALL_FREE, count=2)
