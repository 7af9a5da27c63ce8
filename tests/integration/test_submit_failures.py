"""Whose doing a failed submission is."""

import pytest

from fault_injectors import FullDisk, UnwritableDirectory
from harness import InvalidInput
from harness.jobs.submitter import ScheddUnreachable, SubmitFailed

POLICY = """
SUBMIT_REQUIREMENT_NAMES = Small
SUBMIT_REQUIREMENT_Small = RequestCpus < 4
SUBMIT_REQUIREMENT_Small_REASON = "No space left for large jobs"
MAX_JOBS_PER_SUBMISSION = 10
SUBMIT_SKIP_FILECHECKS = false
"""


@pytest.mark.pool(execute=0, disk_mb=16, config=POLICY)
def test_only_the_description_and_the_policy_make_bad_input(pool):
    with pytest.raises(SubmitFailed, match="credd") as failure:
        pool.submit(executable="/bin/true", use_oauth_services="example")
    assert not isinstance(failure.value, ScheddUnreachable)

    with pool.inject(FullDisk(pool["ap"], "/srv/jobs")), pytest.raises(SubmitFailed, match="FullDisk"):
        pool.submit(executable="/bin/true")

    with pool.inject(UnwritableDirectory(pool["ap"], "/home/alice")):
        with pytest.raises(SubmitFailed, match="UnwritableDirectory"):
            pool.submit(executable="/bin/true", output="/home/alice/out")
        with pytest.raises(InvalidInput, match="/bin/absent"):
            pool.submit(executable="/bin/absent")
        with pytest.raises(InvalidInput, match="large jobs"):
            pool.submit(executable="/bin/true", request_cpus=4)
        with pytest.raises(InvalidInput, match="MAX_JOBS_PER_SUBMISSION"):
            pool.submit_many(11, executable="/bin/true")


@pytest.mark.pool(execute=0, disk_mb=16, allow="daemon-crash")
def test_a_schedd_that_cannot_write_its_queue_is_not_bad_input(pool):
    with pool.inject(FullDisk(pool["ap"], "SPOOL")), pytest.raises(SubmitFailed, match="FullDisk"):
        pool.submit_many(500, executable="/bin/true")
