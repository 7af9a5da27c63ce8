"""A starter that cannot make its sandbox is reported as a lost connection, with the cause hidden."""

import pytest

from fault_injectors import UnwritableDirectory
from harness import Bug, Event, Pool, has_events

RECONNECT_FAILED, SCRATCH_DIR_ERROR = 1008, 1024


@pytest.mark.known_results(reproduced=["23.9.6"], fixed=["25.14.1"])
def test_eviction_names_an_unwritable_execute_folder(pool: Pool, bug: Bug) -> None:
    pool.inject(UnwritableDirectory(pool["ep1"], where="EXECUTE"))
    job = pool.submit(executable="/bin/true")
    pool["ep1"].log("Starter").expect(r"execute/dir_\d+.*Permission denied")

    def evicted(after: Event, code: int) -> bool:
        return has_events(job, after, Event.JOB_EVICTED) and job.ad.get("VacateReasonCode") == code

    bug.decide(
        reproduced=lambda: evicted(Event.JOB_RECONNECT_FAILED, RECONNECT_FAILED),
        fixed=lambda: evicted(Event.REMOTE_ERROR, SCRATCH_DIR_ERROR),
    )
