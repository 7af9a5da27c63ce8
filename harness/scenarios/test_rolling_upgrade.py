"""A pool goes from 23.9 to 25.14 one node at a time, and keeps its queue, history and running jobs."""

import pytest

from harness import Event, JobStatus
from harness.scenarios.workloads import RUN_UNTIL_TOLD, tell_to_finish

OLD, NEW = "23.9", "25.14"


def on(node):
    return f'Machine == "{node.hostname}"'


def start_long_job(pool, node):
    job = pool.submit(**RUN_UNTIL_TOLD, should_transfer_files="YES", requirements=on(node))
    job.expect_events(Event.EXECUTE)
    return job


def finish(job, node, starts):
    tell_to_finish(node)
    job.expect_completed()
    assert job.stdout == "finished\n"
    assert [event.type for event in job.events].count(Event.EXECUTE) == starts


@pytest.mark.pool(htcondor=OLD, execute=2)
def test_no_work_is_lost_if_execute_nodes_are_idle(pool):
    cm, ap, ep1, ep2 = (pool[name] for name in ("cm", "ap", "ep1", "ep2"))
    done = pool.submit(executable="/bin/true")
    done.expect_completed()
    held = pool.submit(executable="/bin/true", hold=True, requirements=on(ep1))
    on_old_node = start_long_job(pool, ep1)

    cm.upgrade(NEW)  # First, since a 23.9 negotiator cannot match 25.14 slots.
    ep2.upgrade(NEW)
    on_new_node = start_long_job(pool, ep2)

    ap.upgrade(NEW)
    for job in (on_old_node, on_new_node):
        job.expect_events(Event.JOB_RECONNECTED)
    assert held.status is JobStatus.HELD
    assert ap.run(["condor_history", done.id, "-af", "ExitCode"]).stdout == "0\n"
    finish(on_old_node, ep1, starts=1)

    ep1.upgrade(NEW)
    ap.run(["condor_release", held.id], user=held.ad["Owner"])
    held.expect_completed()
    finish(on_new_node, ep2, starts=1)
    pool.submit(executable="/bin/true").expect_completed()
    pool.expect_slots(f'PartitionableSlot && split(CondorVersion)[1] == "{cm.version}"', count=2)


@pytest.mark.pool(htcondor={"all": OLD, "manager": NEW})
def test_job_on_a_busy_execute_node_runs_again(pool):
    job = start_long_job(pool, pool["ep1"])
    pool["ap"].upgrade(NEW)
    job.expect_events(Event.JOB_RECONNECTED)

    pool["ep1"].upgrade(NEW)

    eviction, _ = job.expect_events(Event.JOB_EVICTED, Event.EXECUTE)
    assert eviction.ad["ReasonCode"] > 0
    finish(job, pool["ep1"], starts=2)
