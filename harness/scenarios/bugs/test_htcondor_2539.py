"""A job that misses its success_exit_code loses its standard output."""

import pytest

from harness import Bug, Pool

OUTPUT = "/tmp/job.out"


@pytest.mark.known_results(reproduced=["23.9.6"], fixed=["25.14.1"])
def test_stdout_of_a_failed_job_comes_back(pool: Pool, bug: Bug) -> None:
    job = pool.submit(
        executable="/bin/echo",
        arguments="evidence",
        output=OUTPUT,
        should_transfer_files="YES",
        success_exit_code=1,
        max_retries=0,
    )
    job.expect_completed(exit_code=0)  # So echo did write its line.

    bug.decide(
        reproduced=lambda: not pool["ap"].succeeds(["test", "-s", OUTPUT]),
        fixed=lambda: pool["ap"].succeeds(["grep", "evidence", OUTPUT]),
    )
