import pytest

from containers.concurrency import ticks
from fault_injectors import (
    DroppedSockets,
    Flapping,
    FullDisk,
    KilledDaemon,
    MissingPasswdEntry,
    Partition,
    UnwritableDirectory,
)
from harness import Event, ExpectationFailed, HarnessError, InvalidInput, Pool
from harness.timeline.timeline import FaultStep


@pytest.mark.pool(execute=2)
def test_a_partition_cuts_only_the_named_link(pool):
    def reaches(source, target):
        return pool[source].succeeds(["timeout", "2", "bash", "-c", f": < /dev/tcp/{target}/9618"])

    with pool.inject(Partition(pool["ep1"], peer=pool["ap"])):
        assert [reaches("ep1", "ap"), reaches("ap", "ep1"), reaches("ep1", "cm")] == [False, False, True]
    with pool.inject(Partition(pool["ep1"])) as injection:
        assert [reaches("ep1", "cm"), reaches("ep2", "ep1"), reaches("ep2", "ap")] == [False, False, True]

    assert injection.started < injection.healed
    job = pool.submit(executable="/bin/true", requirements='Machine == "ep1.pool.test"')
    job.expect_completed()


def test_a_job_survives_the_death_of_its_schedd_and_shadow(pool):
    job = pool.submit(executable="/bin/sh", arguments=["-c", "until [ -e /tmp/go ]; do sleep 0.1; done"])
    job.expect_events(Event.EXECUTE)

    pool.inject(KilledDaemon(pool["ap"], "schedd", "shadow"))
    job.expect_events(Event.JOB_RECONNECTED)
    pool["ep1"].write_text("/tmp/go", "")

    job.expect_no_event(Event.EXECUTE, during=60)
    job.expect_completed()


def test_a_killed_master_comes_back_on_healing(pool):
    with pool.inject(KilledDaemon(pool["ep1"], "master")):
        assert not pool["ep1"].pids("master")
    pool.submit(executable="/bin/true").expect_completed()


@pytest.mark.pool(users=["alice", "bob"])
def test_faults_heal_in_any_order_and_are_recorded(pool):
    node = pool["ep1"]
    accounts = sorted(node.read_text("/etc/passwd").splitlines())
    first, second = (pool.inject(MissingPasswdEntry(node, user)) for user in ("alice", "bob"))

    first.heal()
    first.heal()
    second.heal()

    assert sorted(node.read_text("/etc/passwd").splitlines()) == accounts
    assert [e.step for e in pool.timeline if isinstance(e, FaultStep) and "alice" in e.fault] == [
        "probe before injecting: False",
        "injecting",
        "probe after injecting: True",
        "probe before healing: True",
        "healing",
        "probe after healing: False",
    ]


@pytest.mark.pool(execute=2)
def test_faults_that_conflict_or_cannot_work_are_refused(pool):
    node = pool["ep1"]
    pool.inject(UnwritableDirectory(node))
    pool.inject(Partition(node, pool["ap"]))

    for fault, complaint in (
        (UnwritableDirectory(node, "/var/lib/condor/execute/"), "conflicts with the active Unwritable"),
        (Partition(pool["ap"]), "both change the link between ap and ep1"),
        (KilledDaemon(node, "stard"), "has no program condor_stard"),
        (Partition(node, node), "needs another node"),
        (MissingPasswdEntry(node, "alise"), "Did you mean 'alice'"),
        (UnwritableDirectory(node, "EXECTUE"), "Not defined: EXECTUE"),
        (UnwritableDirectory(node, "/absent"), "no folder /absent"),
    ):
        with pytest.raises(InvalidInput, match=complaint):
            pool.inject(fault)
    for fault in (DroppedSockets(node, pool["ep2"]), KilledDaemon(node, "startd", "schedd")):
        with pytest.raises(HarnessError, match="had no effect"):
            pool.inject(fault)
    with pytest.raises(InvalidInput, match=r"as pool\[NAME\] gives it, and got 'ep1'"):
        Partition("ep1")


def test_flapping_proves_every_round_and_reports_one_that_fails():
    def flap(pool):
        node = pool["ep1"]

        def rounds():
            steps = [entry.step for entry in pool.timeline if isinstance(entry, FaultStep)]
            return steps.count("probe after healing: False")

        with pool.inject(Flapping(UnwritableDirectory(node), on=0.1, off=0.1)):
            assert any(rounds() >= 3 for _ in ticks(60))

        pool.inject(Flapping(UnwritableDirectory(node), on=600, off=1))
        node.run(["chmod", "755", node.param("EXECUTE")])

    with pytest.raises(HarnessError, match="wore off"), Pool() as pool:
        flap(pool)


def test_a_full_disk_is_never_the_hosts(pool):
    for where in ("/etc", "/run"):
        with pytest.raises(InvalidInput, match="one of the node's own disks"):
            pool.inject(FullDisk(pool["ap"], where))


def test_slot_expectations_can_fail(pool):
    with pytest.raises(ExpectationFailed, match=r"(?s)found 0.*slot1@ep1.pool.test Unclaimed/Idle"):
        pool.expect_slots("NoSuchAttribute != 1", within=0.5)
    with pytest.raises(InvalidInput, match="not a ClassAd expression"):
        pool.expect_slots("State ==", count=0)
    with pytest.raises(InvalidInput, match="UNDEFINED on every slot"):
        pool.expect_slots('Stat == "Claimed"', count=0)
