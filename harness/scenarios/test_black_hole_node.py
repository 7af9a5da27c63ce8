"""One node kills every job at once, and cannot delete their folders, until its disk is too full for more."""

import errno

import pytest

from fault_injectors import BrokenExec, UndeletableSandboxes
from harness import Event, JobStatus
from harness.invariants.recovery import sandboxes_on
from harness.scenarios import mitigation
from harness.scenarios.known import series

TRANSFER_INPUT_ERROR = 13
WORK = {"executable": "/bin/sh", "arguments": ["-c", "sleep 3; echo result"]}

small_disk = pytest.mark.pool(disk_mb=64, config={"execute": "STARTD_RECOMPUTE_DISK_FREE = true"})


def fill_disk_with_sandboxes(pool):
    """Six jobs with 10 MB of input each leave 4 of 64 MB. Returns a seventh job, which gets no room."""
    pool["ap"].run(["fallocate", "--length=10M", "/tmp/input"])
    with_input = {**WORK, "transfer_input_files": "/tmp/input", "request_disk": "11 MB"}
    for _ in range(6):
        pool.submit(**with_input).expect_completed(exit_code=127)
    if series(pool) == "23":
        pool.expect_slots("NumDynamicSlots == 0 && Disk < 11 * 1024")
        job = pool.submit(**with_input)
        job.expect_ad('regexp("no match found", LastRejMatchReason)')
    else:  # 25 ignores the knob. It goes on advertising the space, and the transfer fails.
        pool.expect_slots("NumDynamicSlots == 0 && Disk > 60 * 1024")
        job = pool.submit(**with_input)
        job.expect_held(code=TRANSFER_INPUT_ERROR, subcode=errno.ENOSPC)
    return job


@pytest.mark.pool(execute=2)
def test_symptom_one_node_swallows_most_jobs(pool):
    with pool.inject(BrokenExec(pool["ep1"])):
        jobs = pool.submit_many(20, **WORK)
        for job in jobs:
            job.expect_status(JobStatus.COMPLETED)

        lost = [job for job in jobs if job.stdout == ""]
        assert lost == [job for job in jobs if job.node is pool["ep1"]]
        assert len(lost) > len(jobs) / 2
        pool["ep1"].log("Starter").expect(r"Process exited, pid=\d+, status=127")


@small_disk
def test_symptom_its_disk_fills_until_it_takes_no_more_jobs(pool):
    with pool.inject(BrokenExec(pool["ep1"])), pool.inject(UndeletableSandboxes(pool["ep1"])):
        job = fill_disk_with_sandboxes(pool)

        job.expect_no_event(Event.EXECUTE, during=3)
        assert len(sandboxes_on(pool["ep1"])) >= 6


@pytest.mark.pool(execute=2, config={"submit": mitigation("retry-elsewhere")})
def test_mitigation_no_job_is_lost_when_it_retries_elsewhere(pool):
    with pool.inject(BrokenExec(pool["ep1"])):
        jobs = pool.submit_many(6, **WORK)

        jobs.expect_completed()
        assert {job.stdout for job in jobs} == {"result\n"}
        assert max(job.ad["NumJobStarts"] for job in jobs) == 2


@small_disk
def test_recovery_node_takes_jobs_and_runs_them_once_repaired(pool):
    with pool.inject(BrokenExec(pool["ep1"])), pool.inject(UndeletableSandboxes(pool["ep1"])):
        job = fill_disk_with_sandboxes(pool)

    if job.status is JobStatus.HELD:
        pool["ap"].run(["condor_release", job.id], user="alice")
    job.expect_completed()
    assert job.stdout == "result\n"
