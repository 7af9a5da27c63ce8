"""An execute node's EXECUTE folder turns read-only, and it keeps accepting jobs that it cannot start."""

from fault_injectors import UnwritableDirectory
from harness import Event
from harness.scenarios.known import failed_start, series


def test_symptom_job_loops_without_starting(pool):
    with pool.inject(UnwritableDirectory(pool["ep1"], where="EXECUTE")):
        job = pool.submit(executable="/bin/true")

        job.expect_events(*failed_start(pool) * 2)
        job.expect_ad({"23": "VacateReasonCode == 1008", "25": "VacateReasonCode == 1024"}[series(pool)])
        pool["ep1"].log("Starter").expect(r"execute/dir_\d+.*Permission denied")
        assert Event.EXECUTE not in {event.type for event in job.events}


def test_recovery_job_runs_once_the_folder_is_writable(pool):
    with pool.inject(UnwritableDirectory(pool["ep1"], where="EXECUTE")):
        job = pool.submit(executable="/bin/true")
        job.expect_events(*failed_start(pool))

    job.expect_completed()
