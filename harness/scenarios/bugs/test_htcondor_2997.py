"""When the starter dies and its claim is gone, the job stays "running" for its whole lease."""

import pytest

from fault_injectors import KilledDaemon
from harness import Bug, Event, JobStatus, Pool, has_events, has_line
from harness.scenarios.workloads import RUN_UNTIL_TOLD

# The shadow announces it, so the test need not sit through the 40 minutes.
SLEEPING = "Failed to kill starter, sleeping for remaining lease duration"


@pytest.mark.pool(config={"execute": "CLAIM_WORKLIFE = 0"})
@pytest.mark.known_results(reproduced=["23.9.6"], fixed=["25.14.1"])
def test_job_runs_again_soon_after_its_starter_dies(pool: Pool, bug: Bug) -> None:
    job = pool.submit(**RUN_UNTIL_TOLD)
    job.expect_events(Event.EXECUTE)

    pool.inject(KilledDaemon(pool["ep1"], "starter"))
    # With a claim left to deactivate, every version would requeue the job.
    pool["ep1"].log("Startd").expect("claim shutting down due to CLAIM_WORKLIFE")
    job.expect_events(Event.JOB_DISCONNECTED, Event.JOB_RECONNECT_FAILED)

    bug.decide(
        reproduced=lambda: has_line(pool["ap"].log("Shadow"), SLEEPING) and job.status is JobStatus.RUNNING,
        fixed=lambda: has_events(job, Event.JOB_RECONNECT_FAILED, Event.JOB_EVICTED, Event.EXECUTE),
    )
