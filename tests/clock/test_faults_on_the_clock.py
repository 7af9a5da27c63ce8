"""Faults on production timers, where nothing mends itself within seconds."""

import pytest

from fault_injectors import ClockSkew, DnsOutage, Partition
from harness import Event

pytestmark = pytest.mark.pool(timers="production", clock=40)


@pytest.mark.pool(execute=3)
def test_a_partition_is_noticed_if_it_blocks_the_connections_own_packets(pool):
    blocked_port, one_way, spared = jobs = [
        pool.submit(executable="/bin/sleep", arguments="86400", requirements=f'Machine == "{node.hostname}"')
        for node in pool.execute_nodes
    ]
    for job in jobs:
        job.expect_events(Event.EXECUTE)

    pool.inject(Partition(blocked_port.node, ports=[9618]))
    pool.inject(Partition(one_way.node, pool["ap"], direction="out"))
    pool.inject(Partition(spared.node, pool["ap"], ports=[8080]))

    blocked_port.expect_events(Event.JOB_DISCONNECTED, within=1200)
    one_way.expect_events(Event.JOB_DISCONNECTED, within=1200)
    spared.expect_no_event(Event.JOB_DISCONNECTED, during=120)
    # Trying a connection's ports must not reach the daemon that listens there.
    log = spared.node.read_text(spared.node.param("SHARED_PORT_LOG"))
    assert f"receive command request from {pool['ap'].address} " not in log


def test_healing_gives_a_working_pool_at_once(pool):
    for fault in (DnsOutage(pool["ap"]), ClockSkew(pool["ep1"], 900)):
        pool.inject(fault).heal()
        # Less than the 300 s that a daemon left alone may wait before its next update.
        pool.submit(executable="/bin/true").expect_completed(within=240)
