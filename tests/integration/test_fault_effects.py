"""What faults of the link and the host do, measured apart from their own probes."""

from datetime import timedelta

import pytest

from fault_injectors import ClockSkew, FrozenDaemon, HostCrash, PacketLoss, Partition, Throttle
from harness import CommandTimedOut, Event, InvalidInput
from harness.scenarios.workloads import RUN_UNTIL_TOLD, tell_to_finish

COUNT_DATAGRAMS = "nstat --ignore --noupdate --zeros UdpNoPorts | awk '/Udp/ {print $2}'"


def arrivals(sender, receiver, count):
    before = int(receiver.run(COUNT_DATAGRAMS).stdout)
    sender.run(f"for n in $(seq {count}); do echo > /dev/udp/{receiver.address}/9; done", check=False)
    return int(receiver.run(COUNT_DATAGRAMS).stdout) - before


def test_a_partition_can_be_one_way_or_for_one_port_and_loss_is_partial(pool):
    node, peer = pool["ep1"], pool["ap"]
    for direction, expected in {"in": (5, 0), "out": (0, 5)}.items():
        with pool.inject(Partition(node, peer, direction=direction)):
            assert (arrivals(node, peer, 5), arrivals(peer, node, 5)) == expected
    with pool.inject(Partition(node, peer, ports=[9618])):
        assert (peer.reach([node.address], [9618]), peer.reach([node.address], [9])) == (
            {"silent"},
            {"refused"},
        )
    with pool.inject(PacketLoss(node, 30)):
        assert 600 < arrivals(peer, node, 1000) < 800  # Seven standard deviations.
    with pytest.raises(InvalidInput, match="use Partition"):
        pool.inject(PacketLoss(node, 100))


def test_a_throttle_slows_a_jobs_files_both_ways(pool):
    pool["ap"].run("head -c 600000 /dev/urandom > /tmp/input")
    with pool.inject(Throttle(pool["ep1"], 200_000)):
        job = pool.submit(executable="/bin/cat", arguments="input", transfer_input_files="/tmp/input")
        submitted, began, ended = job.expect_events(
            Event.SUBMIT, Event.EXECUTE, Event.JOB_TERMINATED, within=120
        )

    # Less the first second's worth, which may pass at once.
    assert min(began.time - submitted.time, ended.time - began.time) > timedelta(seconds=1.5)
    job.expect_completed()


def test_a_frozen_schedd_answers_nothing(pool):
    with pool.inject(FrozenDaemon(pool["ap"], "schedd")), pytest.raises(CommandTimedOut):
        pool["ap"].run(["condor_q"], timeout=2)


def test_a_crashed_access_point_comes_back_with_its_queue(pool):
    job = pool.submit(**RUN_UNTIL_TOLD)
    job.expect_events(Event.EXECUTE)

    with pool.inject(HostCrash(pool["ap"])):
        assert not pool["ap"].pids("shadow")

    job.expect_events(Event.JOB_RECONNECTED)
    tell_to_finish(pool["ep1"])
    job.expect_completed()


def test_a_skewed_clock_reaches_daemons_and_jobs(pool):
    with pool.inject(ClockSkew(pool["ep1"], 900)) as skew:
        job = pool.submit(executable="/bin/date", arguments="+%s")
        job.expect_completed()
        line = pool["ep1"].log("Starter").expect("Process exited")

    assert 900 <= line.time.timestamp() - skew.started.time.timestamp() < 1100
    assert 899 <= int(job.stdout) - skew.started.time.timestamp() < 1100
