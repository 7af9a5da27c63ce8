"""Each invariant is broken on a live pool. Those of a workload are in tests/clock/test_workload.py."""

import re
import sys

import pytest

from fault_injectors import DroppedSockets, KilledDaemon, MissingPasswdEntry, UndeletableSandboxes
from harness import Event, HarnessError, InvariantViolated, Pool
from harness.invariants.recovery import claims_on
from harness.scenarios.workloads import RUN_UNTIL_TOLD, tell_to_finish


def violations_of(work, **arguments):
    with pytest.raises(InvariantViolated) as failure, Pool(**arguments) as pool:
        work(pool)
    return "\n".join(map(str, failure.value.violations))


def abort(node, daemon):
    """It stands in for an assertion that fails in HTCondor."""
    pids = node.pids(daemon)
    node.run(["kill", "-ABRT", *pids])
    node.wait_until(["sh", "-c", f"! kill -0 {pids[0]}"], f"the {daemon} to die")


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


def test_a_fault_excuses_only_its_own_daemon_and_only_while_it_acts():
    def work(pool):
        abort(pool["ep1"], "startd")
        with pool.inject(MissingPasswdEntry(pool["ep1"], "alice")):
            pool.inject(KilledDaemon(pool["cm"], "negotiator"))
            abort(pool["cm"], "collector")
        pool["cm"].wait_until("pgrep ^condor_negotiat", "the negotiator to restart")
        abort(pool["cm"], "negotiator")

    found = violations_of(work, config="MASTER_LOG = $(LOG)/master.log")

    deaths = re.findall(r"The (\w+) \(pid \d+\) died due to signal (\d+)", found)
    assert sorted(deaths) == [("COLLECTOR", "6"), ("NEGOTIATOR", "6"), ("STARTD", "6")]


def test_a_death_that_no_log_reports_is_a_crash_and_an_orderly_end_is_not():
    def work(pool):
        pool["ap"].run("pkill -KILL ^condor_")
        abort(pool["ep1"], "startd")
        pool["cm"].run(["kill", "-SEGV", *pool["cm"].pids("procd")])
        pool["cm"].log("Master").expect("procd .* exited")
        pool["ep2"].run("condor_off -master")
        pool["ep2"].wait_until("! pgrep condor_master", "the master to end")

    found = violations_of(work, execute=2, config={"ep1": "MASTER_LOG = /dev/null"})

    assert re.search("cm MasterLog.*procd .* exited unexpectedly", found)
    assert "The MASTER on ap" in found
    assert "The STARTD on ep1" in found
    assert "ep2" not in found


def test_a_shadow_or_starter_that_aborts_is_a_crash_and_leaves_a_rerun_unexplained():
    def work(pool):
        job = pool.submit(**RUN_UNTIL_TOLD)
        job.expect_events(Event.EXECUTE)
        abort(pool["ap"], "shadow")
        job.expect_events(Event.EXECUTE)
        abort(pool["ep1"], "starter")
        pool["ep1"].log("Startd").expect("Starter pid .* died")

    found = violations_of(work)

    assert re.search("daemon-crash: ap SchedLog.*Shadow pid .* signal 6", found)
    assert re.search("daemon-crash: ep1 StartLog.*Starter pid .* signal 6", found)
    assert "unexplained-rerun: Job 1.0 on ap began again" in found


@pytest.mark.parametrize("seconds_away", [1, 3600], ids=["schedd returns", "schedd stays away"])
def test_a_job_that_vanishes_with_the_queue_is_lost(seconds_away):
    def work(pool):
        pool.submit(executable="/bin/true").expect_events(Event.SUBMIT)
        pool["ap"].run(["rm", pool["ap"].param("JOB_QUEUE_LOG")])
        pool.inject(KilledDaemon(pool["ap"], "schedd"))

    found = violations_of(work, execute=0, config=f"MASTER_BACKOFF_CONSTANT = {seconds_away}")

    assert found.startswith("job-lost: Job 1.0 on ap never ended")


def test_a_lost_job_is_not_hidden_by_the_next_one_of_its_id():
    def work(pool):
        pool.submit(executable="/bin/true").expect_events(Event.SUBMIT)
        pool["ap"].run(["rm", pool["ap"].param("JOB_QUEUE_LOG")])
        pool.inject(KilledDaemon(pool["ap"], "schedd"))
        pool["ap"].wait_until(["condor_q"], "the schedd to restart")
        pool.submit(executable="/bin/true")

    assert "job-lost: Job 1.0 on ap never ended, and a later job" in violations_of(work, execute=0)


@pytest.mark.parametrize(
    ("blinding", "complaint"),
    [
        (
            "cd /var/log/condor; for n in 1 2; do mv SchedLog SchedLog.old; touch SchedLog; done",
            "rotated twice",
        ),
        (
            "echo 'SHADOW.EVENT_LOG = /tmp/events' > /etc/condor/config.d/99-by-hand",
            "EVENT_LOG must be the same",
        ),
    ],
    ids=["daemon log", "event log"],
)
def test_a_log_that_may_have_been_missed_is_no_pass(blinding, complaint):
    def work(pool):
        pool.submit(executable="/bin/true")
        pool["ap"].run(blinding)

    with pytest.raises(HarnessError, match=complaint), Pool(execute=0) as pool:
        work(pool)


def test_a_script_that_exits_with_0_inside_its_pool_is_still_judged():
    def work(pool):
        abort(pool["ap"], "schedd")
        sys.exit(0)

    assert "The SCHEDD" in violations_of(work, execute=0)


SHARED_POOL = """
import pytest, warnings
from harness import Pool

@pytest.fixture(scope="module")
def shared():
    with Pool(execute=0) as pool:
        yield pool

def test_sound(request):
    token = request.getfixturevalue("shared")["ap"].read_text("/etc/condor/tokens.d/pool")
    open("signature", "w").write(signature := token.strip().rpartition(".")[2])
    warnings.warn(signature)
    pytest.xfail(signature)

def test_crash(shared): shared["ap"].run("pkill -KILL ^condor_")

@pytest.mark.xfail
def test_last(shared): assert False
"""


def test_a_pool_that_tests_share_is_judged_with_each_and_no_xfail_absorbs_its_verdict(pytester):
    pytester.makepyfile(SHARED_POOL)
    result = pytester.runpytest_subprocess("-rxfE", "-vv", timeout=300)

    result.assert_outcomes(xfailed=2, failed=1, errors=1)
    result.stdout.fnmatch_lines(["FAILED *test_crash*"])
    assert (pytester.path / "signature").read_text() not in result.stdout.str()


def test_a_schedd_that_stays_away_with_no_fault_to_explain_it_is_no_pass():
    def work(pool):
        pool.submit(executable="/bin/true").expect_events(Event.SUBMIT)
        pool["ap"].run(["stop-master", "30"])

    with pytest.raises(HarnessError, match="whether its jobs are lost"), Pool(execute=0) as pool:
        work(pool)


def test_a_job_that_lives_on_after_its_end_breaks_the_order_of_events():
    def work(pool):
        """The access point comes back with its queue from a backup."""
        node, job = pool["ap"], pool.submit(executable="/bin/true", hold=True)
        journal = node.param("JOB_QUEUE_LOG")
        node.run(["cp", "--preserve", journal, "/tmp/backup"])
        node.run(["condor_release", job.id], user="alice")
        job.expect_completed()
        with pool.inject(KilledDaemon(node, "master", "schedd")):
            node.run(["mv", "/tmp/backup", journal])
        node.wait_until(["condor_release", job.id], "the schedd to restart")
        pool.watch(60, until=lambda: not job.events[-1].ends_job)

    assert violations_of(work).startswith(
        "event-order: Job 1.0 on ap logged JOB_RELEASED after JOB_TERMINATED"
    )


def test_a_job_that_loops_is_a_storm():
    def work(pool):
        pool["ep1"].run(["sed", "-i", "/^alice:/d", "/etc/passwd"])
        never_starts = pool.submit(executable="/bin/true")
        # HTCondor does not count the completions of a local job.
        never_stops = pool.submit(universe="local", executable="/bin/false", max_retries=2)
        never_stops.expect_events(*[Event.JOB_EVICTED] * 3)
        never_starts.expect_events(*[Event.JOB_EVICTED] * 10, within=240)

    found = violations_of(work)

    assert re.search(r"restart-storm: Job 1.0 on ap was put back in the queue \d+ times with no fault", found)
    assert re.search(r"restart-storm: Job 2.0 on ap .* its max_retries is 2", found)


def test_reconnecting_over_and_over_is_a_storm():
    def work(pool):
        job = pool.submit(**RUN_UNTIL_TOLD, should_transfer_files="YES")
        job.expect_events(Event.EXECUTE)
        pool.inject(DroppedSockets(pool["ap"], peer=pool["ep1"]))
        job.expect_events(Event.JOB_RECONNECTED)
        tell_to_finish(pool["ep1"])
        job.expect_events(*[Event.JOB_RECONNECTED] * 3, within=180)

    assert violations_of(work).startswith("reconnect-storm: Job 1.0 on ap reconnected")


@pytest.mark.pool(execute=3, config={"ep3": "START = TARGET.WantGpu =?= true"})
def test_to_recover_takes_every_node_back_and_a_job_on_each_that_could_run_one(pool):
    pool.expect_recovery()

    pool["ep3"].run("pkill -STOP --exact condor_master")
    with pytest.raises(InvariantViolated, match="a daemon on ep3 is stopped"):
        pool.expect_recovery(within=1)
    pool["ep3"].run("pkill -CONT --exact condor_master")

    pool["ep1"].reconfigure("START = false")
    with pytest.raises(InvariantViolated, match="no new job has completed on ep1"):
        pool.expect_recovery(within=10)
    pool["ep1"].reconfigure("START = true")

    pool["ep2"].run("rm /etc/condor/tokens.d/pool")
    pool.expect_slots('State == "Claimed"', count=0)
    pool["ap"].wait_until('test -z "$(condor_q -allusers -af ClusterId)"', "the queue to empty")
    pool["cm"].run("condor_restart -fast -daemon collector")
    pool.expect_slots('Machine == "ep2.pool.test"', count=0)
    with pytest.raises(InvariantViolated, match="has not heard from the STARTD on ep2"):
        pool.expect_recovery(within=10)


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


@pytest.mark.pool(execute=0)
def test_an_ad_from_before_does_not_show_that_a_node_is_back(pool):
    pool["ap"].reconfigure("SCHEDD.COLLECTOR_HOST = 127.0.0.1:9")
    pool.watch(2)  # Ads are stamped in whole seconds.
    with pytest.raises(InvariantViolated, match="has not heard from the SCHEDD on ap"):
        pool.expect_recovery(within=5)
