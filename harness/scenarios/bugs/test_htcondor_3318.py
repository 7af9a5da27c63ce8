"""A job whose output is remapped into a missing absolute folder is held, where the folder could be made."""

import errno

import pytest

from harness import Bug, JobStatus, Pool

DESTINATION = "/home/alice/results/today/answer"
TRANSFER_OUTPUT_ERROR = 12


@pytest.mark.pool(users=["alice"])
@pytest.mark.known_results(reproduced=["23.9.6"], fixed=["25.14.1"])
def test_remapped_output_gets_its_folder(pool: Pool, bug: Bug) -> None:
    job = pool.submit(
        executable="/bin/sh",
        arguments=["-c", "echo 42 > answer"],
        should_transfer_files="YES",
        transfer_output_files="answer",
        transfer_output_remaps=f'"answer = {DESTINATION}"',
    )

    def hold_codes() -> tuple[object, object]:
        ad = job.ad
        return ad.get("HoldReasonCode"), ad.get("HoldReasonSubCode")

    bug.decide(
        reproduced=lambda: hold_codes() == (TRANSFER_OUTPUT_ERROR, errno.ENOENT),
        fixed=lambda: job.status is JobStatus.COMPLETED and pool["ap"].succeeds(["grep", "42", DESTINATION]),
    )
