"""A job's output lies on a Samba share that the execute node cannot reach, or that is away at copy-back."""

import errno

import pytest

from fault_injectors import ShareOutage
from harness import Event
from harness.scenarios import mitigation
from harness.scenarios.workloads import RUN_UNTIL_TOLD, tell_to_finish

pytestmark = pytest.mark.pool(file_server=True)

UNABLE_TO_OPEN_OUTPUT, TRANSFER_OUTPUT_ERROR = 7, 12


@pytest.mark.pool(config="FILESYSTEM_DOMAIN = pool.test")
def test_symptom_log_is_written_but_output_cannot_be_opened(pool):
    with pool.inject(ShareOutage(pool["fs"], member=pool["ep1"])):
        job = pool.submit(executable="/bin/true", initialdir="/tmp", output="/share/out", log="/share/log")

        job.expect_events(Event.REMOTE_ERROR, Event.JOB_EVICTED, Event.JOB_HELD)
        job.expect_held(code=UNABLE_TO_OPEN_OUTPUT, subcode=errno.EIO)
        pool["ep1"].log("Starter").expect("Failed to open '/share/out' as standard output")
        assert "Job submitted" in pool["ap"].read_text("/share/log")


def finish_while_the_share_is_away(pool):
    job = pool.submit(**RUN_UNTIL_TOLD, output="/share/out")
    job.expect_events(Event.EXECUTE)
    outage = pool.inject(ShareOutage(pool["fs"]))
    tell_to_finish(pool["ep1"])
    return job, outage


def test_symptom_a_finished_job_is_held_at_copy_back(pool):
    job, _ = finish_while_the_share_is_away(pool)

    job.expect_held(code=TRANSFER_OUTPUT_ERROR, subcode=errno.EIO)
    # On 23 the starter at times waits on for its shadow, which leaves the slot Preempting rather than free.
    pool.expect_slots('State == "Claimed"', count=0)


@pytest.mark.pool(config={"submit": mitigation("keep-output-local")})
def test_mitigation_local_output_needs_no_share(pool):
    job, _ = finish_while_the_share_is_away(pool)

    job.expect_completed()
    assert pool["ap"].read_text("/home/alice/out") == "finished\n"


def test_recovery_released_job_runs_again_from_the_start(pool):
    job, outage = finish_while_the_share_is_away(pool)
    job.expect_held()

    outage.heal()
    pool["ap"].run(["condor_release", job.id], user="alice")

    job.expect_events(Event.JOB_RELEASED, Event.EXECUTE)
    job.expect_completed()
    assert pool["fs"].read_text("/srv/share/out") == "finished\n"
