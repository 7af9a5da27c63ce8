"""Each way in which a test could pass falsely, and the proof that it does not."""

import re

import pytest

from containers.engine import engine
from fault_injectors import Fault, KilledDaemon, MissingPasswdEntry
from harness import Event, ExpectationFailed, HarnessError, InvalidInput, JobStatus, Pool


def test_a_fault_that_does_nothing_is_an_error(pool):
    class Harmless(Fault):
        def inject(self, undo):
            self.node.run(["chmod", "555", "/tmp"])

        def probe(self):
            return not self.node.succeeds(["touch", "/tmp/root-can-still-write"])

    with pytest.raises(HarnessError, match=r"Harmless\(node=ep1\) had no effect"):
        pool.inject(Harmless(pool["ep1"]))


def test_a_wrong_expectation_explains_itself(pool):
    pool.inject(MissingPasswdEntry(pool["ep1"], user="alice"))
    # Its next attempt would clear the reason.
    job = pool.submit(executable="/bin/true", requirements="MY.VacateReasonCode =?= undefined")
    job.expect_ad("VacateReasonCode > 0 && JobStatus == 1")

    with pytest.raises(ExpectationFailed) as failure:
        job.expect_events(Event.SUBMIT, Event.EXECUTE, within=1)

    for part in (
        r"Expected job 1\.0 to log SUBMIT, EXECUTE within 1 s\. Matched 1 of 2",
        r"\n  matched +\S+ 000 SUBMIT",
        r"\n +\S+ 004 JOB_EVICTED",
        r"Status: IDLE\nVacate reason: .*code 100[78]",
        r"Active faults:\n  MissingPasswdEntry\(node=ep1, user='alice'\)",
        r'ep1 StarterLog.* Uid for "alice" not found in passwd file',
    ):
        assert re.search(part, str(failure.value)), failure.value


def test_an_unmatched_or_held_job_says_why(pool):
    with pytest.raises(ExpectationFailed, match=r"(?s)Why it is idle.* 0  TARGET.Memory >= RequestMemory"):
        pool.submit(executable="/bin/true", request_memory="1 TB").expect_completed(within=1)

    held = pool.submit(executable="/bin/true", hold=True)
    held.expect_held(code=15)
    with pytest.raises(ExpectationFailed, match=r"Hold reason: submitted on hold.*code 15"):
        held.expect_held(code=15, subcode=9, within=0)


def test_an_old_event_does_not_satisfy_a_new_expectation(pool):
    first, second, third = pool.submit_many(3, executable="/bin/true", hold=True)

    first.expect_events(Event.SUBMIT)
    with pytest.raises(ExpectationFailed, match=r"too early \S+ 000 SUBMIT"):
        first.expect_events(Event.SUBMIT, within=0.5)
    with pytest.raises(ExpectationFailed):
        second.expect_events(Event.SUBMIT, since=pool.mark(), within=0.5)
    with pool.inject(MissingPasswdEntry(pool["ep1"], user="alice")), pytest.raises(ExpectationFailed):
        third.expect_events(Event.SUBMIT, within=0.5)


def test_a_finished_job_ends_every_wrong_expectation_early(pool):
    job, a_day = pool.submit(executable="/bin/false"), 86400
    for expectation, complaint in (
        (lambda: job.expect_completed(within=a_day), "COMPLETED, exit code 1"),
        (lambda: job.expect_events(Event.JOB_HELD, within=a_day), "has left the queue"),
        (lambda: job.expect_status(JobStatus.IDLE, within=a_day), "Status: COMPLETED"),
        (lambda: job.expect_ad("NoSuchAttribute != 1", within=a_day), "The expression is undefined"),
        (lambda: job.expect_no_event(Event.EXECUTE, during=a_day), r"unwanted +\S+ 001 EXECUTE"),
    ):
        with pytest.raises(ExpectationFailed, match=complaint):
            expectation()
    with pytest.raises(InvalidInput, match="not a ClassAd expression"):
        job.expect_ad("ExitCode ==")


def test_a_job_killed_by_a_signal_has_not_completed_normally(pool):
    with pytest.raises(ExpectationFailed, match="killed by signal 9"):
        pool.submit(executable="/bin/sh", arguments=["-c", "kill -9 $$"]).expect_completed()


@pytest.mark.parametrize(
    ("node", "sabotage", "complaint"),
    [
        ("ap", "pkill -KILL --full [f]ollow_events", "log follower on ap has died"),
        ("ap", "pkill -STOP --full [f]ollow_events", "log follower on ap has been silent"),
        ("ap", "rm /run/chaos/events/EventLog", "events may be lost"),
        ("ep1", None, "Lost the control channel to ep1"),
    ],
    ids=["follower killed", "follower frozen", "log removed", "node killed"],
)
def test_losing_sight_of_the_pool_is_an_error_not_an_absence(htcondor_version, node, sabotage, complaint):
    pool = Pool(htcondor=htcondor_version).start()
    try:
        job = pool.submit(executable="/bin/true", hold=True)
        job.expect_events(Event.SUBMIT)
        if sabotage:
            pool[node].run(sabotage)
        else:
            engine().api.kill(pool[node].container_name)

        with pytest.raises(HarnessError, match=complaint):
            job.expect_no_event(Event.EXECUTE, during=3)
    finally:
        pool.remove()


@pytest.mark.pool(config="MASTER_BACKOFF_CONSTANT = 3600", allow="job-lost")
def test_a_failed_query_is_an_error_not_an_empty_queue(pool):
    job = pool.submit(executable="/bin/true", hold=True)
    pool.inject(KilledDaemon(pool["ap"], "schedd"))

    with pytest.raises(HarnessError, match="A query failed"):
        job.expect_completed(within=1)
    with pytest.raises(HarnessError, match="could not reach the schedd"):
        pool.submit(executable="/bin/true")


def test_a_fault_that_wore_off_turns_a_pass_into_an_error(pytester):
    pytester.makepyfile(
        """
        from contextlib import suppress
        from fault_injectors import UnwritableDirectory

        def test_would_pass(pool):
            pool.inject(UnwritableDirectory(pool["ep1"]))
            pool["ep1"].run(["chmod", "755", pool["ep1"].param("EXECUTE")])

        def test_catches_the_error(pool):
            with suppress(Exception), pool.inject(UnwritableDirectory(pool["ep1"])):
                pool["ep1"].run(["chmod", "755", pool["ep1"].param("EXECUTE")])
        """
    )
    result = pytester.runpytest_subprocess(timeout=300)
    result.assert_outcomes(errors=2)
    result.stdout.fnmatch_lines(["*wore off before it was healed*"])


@pytest.mark.pool(execute=0)
def test_an_absence_counts_from_its_mark_even_behind_the_cursor(pool):
    mark, job = pool.mark(), pool.submit(executable="/bin/true")
    pool["ap"].run(["condor_hold", job.id], user="alice")
    job.expect_events(Event.JOB_HELD)

    job.expect_no_event(Event.JOB_HELD, during=0)
    with pytest.raises(ExpectationFailed, match="It logged one"):
        job.expect_no_event(Event.JOB_HELD, during=0, since=mark)


def test_a_misspelt_attribute_is_refused_even_with_no_slot_to_try_it_on(pool):
    with pytest.raises(InvalidInput, match="Stat is UNDEFINED"):
        pool.expect_slots('Machine == "ep2.pool.test" && Stat == "Claimed"', count=0)
    pool["ep1"].run("condor_off -daemon startd")
    pool.expect_slots("true", count=0)

    pool.expect_slots('State == "Claimed"', count=0)
    with pytest.raises(InvalidInput, match="Stat is UNDEFINED"):
        pool.expect_slots('Stat == "Claimed"', count=0)
