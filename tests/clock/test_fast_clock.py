"""A fast clock needs an idle machine, so ci/test runs these alone, after the rest."""

import time

import pytest

from fault_injectors import Partition
from harness import Event, ExpectationFailed, HarnessError, Pool

RATE = 40

pytestmark = pytest.mark.pool(timers="production", clock=RATE)


def seconds_between(first, second):
    return (second.time - first.time).total_seconds()


def test_daemons_jobs_tools_and_the_timeline_share_the_clock(pool):
    real_start = time.monotonic()
    job = pool.submit(executable="/bin/sh", arguments=["-c", "sleep 200; date +%s"])
    started, ended = job.expect_events(Event.EXECUTE, Event.JOB_TERMINATED)
    job.expect_completed()

    assert 200 <= seconds_between(started, ended) < 240
    assert time.monotonic() - real_start < 100
    assert abs(int(job.stdout) - ended.time.timestamp()) < 30
    for name in ("cm", "ap", "ep1"):
        before = pool.mark().time.timestamp()
        told = float(pool[name].run("date +%s.%N", user="alice").stdout)
        assert before - 2 < told < pool.mark().time.timestamp() + 2


def test_time_limits_are_pool_seconds_and_judged_by_the_pools_own_times(pool):
    job = pool.submit(executable="/bin/sleep", arguments="50")
    job.expect_events(Event.EXECUTE)

    # The wait lasts two real seconds, in which the job does end.
    with pytest.raises(ExpectationFailed, match=r"(?s)within 5 s.*JOB_TERMINATED"):
        job.expect_events(Event.JOB_TERMINATED, within=5)

    job = pool.submit(executable="/bin/sleep", arguments="50")
    job.expect_events(Event.EXECUTE)
    with pytest.raises(ExpectationFailed, match="within 5 s"):
        job.expect_completed(within=5)

    job, before = pool.submit(executable="/bin/true", hold=True), pool.mark()
    job.expect_no_event(Event.EXECUTE, during=120)
    assert 120 <= seconds_between(before, pool.mark()) < 240


# docs/clock.md quotes this test, so it stands on its own.
@pytest.mark.pool(execute=2, timers="production", clock=40)
def test_a_silent_partition_is_noticed_when_the_kernel_would_notice_it(pool, htcondor_version):
    job = pool.submit(executable="/bin/sleep", arguments="86400")
    [started] = job.expect_events(Event.EXECUTE)

    pool.inject(Partition(job.node))
    [noticed] = job.expect_events(Event.JOB_DISCONNECTED, within=1200)

    at_real_speed = {"23.9": 749, "25.14": 446}[htcondor_version]
    assert (noticed.time - started.time).total_seconds() == pytest.approx(at_real_speed, rel=0.2)


def test_a_large_transfer_and_a_dag_cause_no_false_timeout(pool, tmp_path):
    pool["ap"].run(["fallocate", "--length=500M", "/tmp/large"])
    (tmp_path / "copy.sub").write_text("executable = /bin/true\ntransfer_input_files = /tmp/large\nqueue\n")
    (tmp_path / "one.dag").write_text("JOB A copy.sub\n")

    dag = pool.submit_dag(tmp_path / "one.dag")
    dag.expect_completed(within=2400)

    dag.jobs["A"].expect_no_event(Event.JOB_EVICTED, during=0)
    assert "faketime" in dag.ad["Environment"]


@pytest.mark.pool(domain=True)
def test_a_ticket_expires_on_the_pools_clock(pool):
    access_point = pool["ap"]
    pool.submit(executable="/usr/bin/kvno", arguments="host/ep1.pool.test").expect_completed()
    access_point.kinit("alice", lifetime=400)
    assert access_point.succeeds("kvno host/cm.pool.test", user="alice")

    pool.submit(executable="/bin/sleep", arguments="750").expect_completed(within=1500)

    assert "expired" in access_point.run("kvno host/ep1.pool.test", user="alice", check=False).stderr


def test_a_rate_that_the_machine_cannot_hold_is_an_error_not_a_verdict():
    with (
        pytest.raises(HarnessError, match=r"cannot keep up with clock=10000.*Use clock=\d+"),
        Pool(clock=10_000) as pool,
    ):
        pool.expect_slots("false", within=10**6)
