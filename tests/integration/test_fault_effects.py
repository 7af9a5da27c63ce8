"""What faults do, measured apart from their own probes."""

from datetime import timedelta

import pytest

from containers.concurrency import ticks
from fault_injectors import (
    ClockSkew,
    DnsOutage,
    FrozenDaemon,
    FullDisk,
    HarnessError,
    HostCrash,
    KilledDaemon,
    MissingPasswdEntry,
    PacketLoss,
    Partition,
    Throttle,
    UndeletableSandboxes,
    UnwritableDirectory,
)
from harness import CommandTimedOut, Event, InvalidInput, Pool
from harness.scenarios.workloads import RUN_UNTIL_TOLD, tell_to_finish

UNRESOLVED = r"(?i)(can.t|cannot|unable to|failed to) (resolve|find address|locate)|unknown host"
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


def test_probes_notice_when_a_fault_is_left_only_half_in_effect():
    def undermine(pool):
        pool.inject(Throttle(pool["cm"], "100mbit"))
        # That leaves its sending side.
        pool["cm"].run("nft list tables | grep chaos_ | sed 's/^/flush /' | nft --file -")

        pool.inject(FrozenDaemon(pool["ap"], "schedd"))
        pool["ap"].run("cp /bin/sleep /tmp/condor_schedd; /tmp/condor_schedd 600 &> /dev/null &")
        assert any(len(pool["ap"].pids("schedd")) > 1 for _ in ticks(30))

        pool.inject(ClockSkew(pool["ep1"], -900))
        # Commands keep the skewed clock, and the new daemons do not.
        pool["ep1"].run("stop-master 60; env -u LD_PRELOAD condor_master")

    all_three = "(?s)ClockSkew.*wore off.*FrozenDaemon.*wore off.*Throttle.*wore off"
    with pytest.raises(HarnessError, match=all_three), Pool() as pool:
        undermine(pool)


def test_the_schedd_forgets_a_missing_user_unless_its_cache_is_left_warm(pool):
    access_point = pool["ap"]
    running = pool.submit(**RUN_UNTIL_TOLD)
    running.expect_events(Event.EXECUTE)
    hidden, hit = pool.submit_many(2, executable="/bin/true", hold=True)

    with pool.inject(MissingPasswdEntry(access_point, "alice", warm_caches=True)):
        access_point.run(["condor_release", hidden.id])
        hidden.expect_completed()
    with pool.inject(MissingPasswdEntry(access_point, "alice")):
        access_point.run(["condor_release", hit.id])
        access_point.log("Shadow").expect("alice not in passwd file")
        hit.expect_no_event(Event.EXECUTE, during=0)

    hit.expect_completed()
    tell_to_finish(pool["ep1"])
    running.expect_no_event(Event.EXECUTE, during=60)
    running.expect_completed()


def test_daemons_lose_the_collectors_address_unless_their_caches_are_left_warm(pool):
    access_point = pool["ap"]
    with pool.inject(DnsOutage(access_point, warm_caches=True)):
        running = pool.submit(**RUN_UNTIL_TOLD)
        running.expect_events(Event.EXECUTE)

    # The negotiator has not heard of this user, and only the collector could tell it.
    with pool.inject(DnsOutage(access_point)), pool.inject(DnsOutage(pool["ep1"])) as outage:
        waiting = pool.submit(executable="/bin/true", accounting_group="newcomers")
        for node, daemon in ((access_point, "Schedd"), (pool["ep1"], "Startd")):
            node.log(daemon).expect(UNRESOLVED, since=outage.started)
        waiting.expect_no_event(Event.EXECUTE, during=3)

    waiting.expect_completed()
    tell_to_finish(pool["ep1"])
    running.expect_no_event(Event.EXECUTE, during=60)
    running.expect_completed()


@pytest.mark.pool(execute=2, config={"ep2": "SLOT1_EXECUTE = /tmp"})
def test_storage_faults_are_felt_or_refused_and_each_fault_names_its_victims(pool):
    manager, access_point, node = pool["cm"], pool["ap"], pool["ep1"]
    for fault, complaint in (
        (UnwritableDirectory(access_point), "needs an execute node"),
        (FullDisk(access_point), "needs an execute node"),
        (UndeletableSandboxes(pool["ep2"]), "would miss the slots that use SLOT1_EXECUTE"),
        (UnwritableDirectory(access_point, "SPOOL"), "would go unnoticed"),
        (UnwritableDirectory(node, "/var/log/condor"), "would go unnoticed"),
    ):
        with pytest.raises(InvalidInput, match=complaint):
            pool.inject(fault)

    for fault, victims in (
        (FullDisk(node), []),
        (FullDisk(node, "SPOOL"), []),
        (FullDisk(node, "LOG"), [node]),
        (FullDisk(manager, "SPOOL"), [(manager, "NEGOTIATOR")]),
        (UnwritableDirectory(access_point, "SPOOL", warm_caches=True), [(access_point, "SCHEDD")]),
        (
            KilledDaemon(access_point, "condor_schedd", "SHADOW"),
            [(access_point, "SCHEDD"), (access_point, "SHADOW")],
        ),
        (KilledDaemon(node, "startd", "master"), [node]),
        (MissingPasswdEntry(node, "alice"), []),
        (ClockSkew(node, 900), []),
        (ClockSkew(node, -7200), [(node, "SHARED_PORT"), (node, "STARTD"), (node, "STARTER")]),
    ):
        assert fault.endangers() == victims

    with pool.inject(FullDisk(node, "LOG")):
        # Each reconfig is logged, which soon uses up the log's last page.
        node.wait_until("! pkill -HUP --exact condor_master", "the master to give up")
    pool.submit(executable="/bin/true", requirements=f'Machine == "{node.hostname}"').expect_completed()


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
        assert pool["ep1"].clock_offset == 900
    assert pool["ep1"].clock_offset == 0

    assert 900 <= line.time.timestamp() - skew.started.time.timestamp() < 1100
    assert 899 <= int(job.stdout) - skew.started.time.timestamp() < 1100
