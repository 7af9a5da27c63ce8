"""A job whose user log's folder has gone completes with no log, and no word of it."""

import pytest

from harness import Bug, Pool

FOLDER = "/tmp/logs"
LOG = f"{FOLDER}/job.log"


@pytest.mark.pool(users=["alice"])
@pytest.mark.known_results(reproduced=["23.9.6"], fixed=["25.14.1"])
def test_missing_log_folder_is_made_again(pool: Pool, bug: Bug) -> None:
    ap = pool["ap"]
    ap.run(["mkdir", FOLDER], user="alice")
    job = pool.submit(executable="/bin/true", log=LOG, hold=True)
    ap.wait_until(["test", "-s", LOG], "the job's log to be written")

    ap.run(["rm", "-r", FOLDER], user="alice")
    ap.run(["condor_release", job.id], user="alice")
    job.expect_completed()

    bug.decide(
        reproduced=lambda: not ap.succeeds(["test", "-e", LOG]),
        fixed=lambda: ap.succeeds(["grep", "Job terminated", LOG]),
    )
