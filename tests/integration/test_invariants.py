"""Invariants on real pools: they must fire when broken, and the final state must be read truly."""

import pytest

from fault_injectors import UndeletableSandboxes
from harness import Event, InvariantViolated, Pool
from harness.invariants.inspection import claims_on
from harness.scenarios.workloads import RUN_UNTIL_TOLD, tell_to_finish


def test_a_crash_that_no_fault_caused_fails_a_test_unless_it_is_allowed(pytester, htcondor_version):
    pytester.makepyfile("""
        import pytest

        @pytest.mark.parametrize("_", [1, pytest.param(2, marks=pytest.mark.pool(allow="daemon-crash"))])
        def test_crash(pool, _):
            pool["ap"].run(["kill", "-KILL", *pool["ap"].pids("schedd")])
            pool["ap"].log("Master").expect("The SCHEDD .* died")
    """)
    result = pytester.runpytest_subprocess(
        f"--htcondor={htcondor_version}", "--chaos-bundles=none", timeout=200
    )

    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(
        ["*daemon-crash: ap MasterLog:*died due to signal 9*", "*allow=?'daemon-crash'?*"]
    )


def test_a_job_that_vanishes_with_the_queue_is_lost(htcondor_version):
    def lose_a_job():
        with Pool(htcondor=htcondor_version, allow="daemon-crash") as pool:
            access_point = pool["ap"]
            pool.submit(executable="/bin/true", hold=True)
            access_point.run(["rm", access_point.param("JOB_QUEUE_LOG")])
            access_point.run(["kill", "-KILL", *access_point.pids("schedd")])
            access_point.wait_until(["condor_q"], "the schedd to restart")

    with pytest.raises(InvariantViolated, match=r"job-lost: Job 1\.0 on ap never ended"):
        lose_a_job()


def test_to_recover_takes_ended_jobs_and_clean_nodes(pool):
    node, job = pool["ep1"], pool.submit(**RUN_UNTIL_TOLD)
    job.expect_events(Event.EXECUTE)
    assert claims_on(node) == ["slot1_1@ep1.pool.test"]
    with pytest.raises(InvariantViolated, match=r"no-recovery: Job 1\.0"):
        pool.expect_recovery(within=1)

    tell_to_finish(node)
    pool.expect_recovery()

    with pool.inject(UndeletableSandboxes(node)):
        pool.submit(executable="/bin/true").expect_completed()
        pool.expect_slots('State == "Claimed"', count=0)
    with pytest.raises(InvariantViolated, match=r"leftovers: The sandbox ep1:/var/lib/condor/execute/dir_"):
        pool.expect_recovery(within=8)
