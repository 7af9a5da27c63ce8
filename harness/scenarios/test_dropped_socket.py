"""One reset connection between shadow and starter: the job reconnects, but may run again all the same."""

import pytest

from harness import Event
from harness.scenarios.reconnecting import BAD_TRANSFER_KEY, VERBOSE_SHADOW, drop_sockets_under
from harness.scenarios.workloads import RUN_UNTIL_TOLD


@pytest.mark.pool(config=VERBOSE_SHADOW, allow="reconnect-storm")
def test_symptom_job_with_file_transfer_runs_twice(pool):
    job = pool.submit(**RUN_UNTIL_TOLD, should_transfer_files="YES")
    drop_sockets_under(job, pool)

    pool["ap"].log("Shadow").expect(BAD_TRANSFER_KEY)
    job.expect_events(Event.JOB_EVICTED, Event.EXECUTE, within=180)
    job.expect_completed()


@pytest.mark.pool(config="FILESYSTEM_DOMAIN = pool.test")
def test_recovery_job_without_file_transfer_carries_on(pool):
    job = pool.submit(**RUN_UNTIL_TOLD, should_transfer_files="NO", initialdir="/tmp")
    drop_sockets_under(job, pool)

    job.expect_completed()
    assert [event.type for event in job.events].count(Event.EXECUTE) == 1
