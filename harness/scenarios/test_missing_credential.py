"""A domain user's jobs start for a moment and fall back to idle, for ever, while a local user's run."""

import pytest

from fault_injectors import MissingJobCredential
from harness import Event, JobStatus
from harness.scenarios import mitigation
from harness.scenarios.known import ALL_FREE, failed_start

pytestmark = pytest.mark.pool(users=["alice"], domain={"local_users": ["lara"]})


def test_symptom_only_the_domain_users_job_loops(pool):
    with pool.inject(MissingJobCredential(pool["ap"], user="alice")):
        local_job = pool.submit(user="lara", executable="/bin/true")
        domain_job = pool.submit(user="alice", executable="/bin/true")

        local_job.expect_completed()
        domain_job.expect_events(*failed_start(pool) * 2)
        domain_job.expect_status(JobStatus.IDLE)
        assert not {Event.EXECUTE, Event.JOB_HELD} & {event.type for event in domain_job.events}
        pool["ep1"].log("Starter").expect("failed to get KRB cred from the shadow")
        pool["ep1"].log("Startd").expect(r"Starter pid \d+ exited with status 1$")
        pool["ap"].log("Shadow").expect("EXITING WITH STATUS 107")


@pytest.mark.pool(config={"submit": mitigation("hold-jobs-that-never-start")})
def test_mitigation_job_is_held_with_a_reason_to_act_on(pool):
    with pool.inject(MissingJobCredential(pool["ap"], user="alice")):
        job = pool.submit(executable="/bin/true")

        job.expect_held(code=26, subcode=1)
        assert "run kinit" in job.ad["HoldReason"]
        pool.expect_slots(ALL_FREE)

    pool["ap"].run(["condor_release", job.id], user="alice")
    job.expect_completed()


def test_recovery_job_runs_with_its_ticket_once_that_is_stored(pool):
    with pool.inject(MissingJobCredential(pool["ap"], user="alice")):
        job = pool.submit(executable="/usr/bin/klist")
        job.expect_events(*failed_start(pool))

    job.expect_completed()
    assert "Default principal: alice@POOL.TEST" in job.stdout
