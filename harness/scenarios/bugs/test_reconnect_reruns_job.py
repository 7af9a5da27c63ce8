"""After one reset connection a job reconnects, cannot send its output, and runs again from the start."""

import pytest

from harness import Bug, Event, JobStatus, Pool, has_events, has_line
from harness.scenarios.reconnecting import BAD_TRANSFER_KEY, VERBOSE_SHADOW, drop_sockets_under
from harness.scenarios.workloads import RUN_UNTIL_TOLD


@pytest.mark.pool(config=VERBOSE_SHADOW, allow="reconnect-storm")
@pytest.mark.known_results(reproduced=["23.9.6", "25.14.1"])
def test_reconnected_job_delivers_its_output(pool: Pool, bug: Bug) -> None:
    job = pool.submit(**RUN_UNTIL_TOLD, should_transfer_files="YES")
    drop_sockets_under(job, pool)

    def ran_again() -> bool:
        return has_events(job, Event.EXECUTE, Event.EXECUTE)

    bug.decide(
        reproduced=lambda: ran_again() and has_line(pool["ap"].log("Shadow"), BAD_TRANSFER_KEY),
        fixed=lambda: job.status is JobStatus.COMPLETED and not ran_again() and job.stdout == "finished\n",
        within=180,
    )
