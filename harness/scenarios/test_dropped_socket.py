"""One reset connection between shadow and starter: the job reconnects, but may run again all the same."""

import pytest

from fault_injectors import DroppedSockets
from harness import Event
from harness.scenarios.workloads import RUN_UNTIL_TOLD, tell_to_finish


def drop_sockets_under(job, pool):
    job.expect_events(Event.EXECUTE)
    pool.inject(DroppedSockets(pool["ap"], peer=pool["ep1"]))
    job.expect_events(Event.JOB_DISCONNECTED, Event.JOB_RECONNECTED)
    tell_to_finish(pool["ep1"])


@pytest.mark.pool(config={"submit": "SHADOW_DEBUG = D_FULLDEBUG"})
def test_symptom_job_with_file_transfer_runs_twice(pool):
    job = pool.submit(**RUN_UNTIL_TOLD, should_transfer_files="YES")
    drop_sockets_under(job, pool)

    pool["ap"].log("Shadow").expect("transkey is invalid")
    job.expect_events(Event.JOB_EVICTED, Event.EXECUTE, within=180)
    job.expect_completed()


@pytest.mark.pool(config="FILESYSTEM_DOMAIN = pool.test")
def test_recovery_job_without_file_transfer_carries_on(pool):
    job = pool.submit(**RUN_UNTIL_TOLD, should_transfer_files="NO", initialdir="/tmp")
    drop_sockets_under(job, pool)

    job.expect_completed()
    assert [event.type for event in job.events].count(Event.EXECUTE) == 1
