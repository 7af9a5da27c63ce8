"""Faults that fire at a moment in a job's life."""

import pytest

from fault_injectors import KilledDaemon, Throttle, UnwritableDirectory
from harness import Event, HarnessError, Phase, Pool
from harness.scenarios.workloads import RUN_UNTIL_TOLD
from harness.timeline.timeline import FaultStep


def test_faults_fire_at_an_event_and_while_output_is_on_its_way(pool):
    job = pool.submit(executable="/usr/bin/fallocate", arguments="--length=20M output", hold=True)
    slow = pool.inject_at(Event.JOB_RELEASED, job, Throttle(pool["ep1"], "1mbit"))
    kill = pool.inject_at(Phase.OUTPUT_TRANSFER, job, KilledDaemon(pool["ep1"], "starter"))
    pool["ap"].run(["condor_release", job.id], user="alice")

    kill.expect_fired()
    slow.expect_fired().heal()

    steps = [entry.step for entry in pool.timeline if isinstance(entry, FaultStep)]
    assert f"fired {kill.late:.3f} s after OUTPUT_TRANSFER of job 1.0" in steps
    assert kill.late > 0
    job.expect_events(Event.JOB_EVICTED, Event.EXECUTE)


def test_a_fault_that_missed_its_phase_is_an_error(htcondor_version):
    def fire_late():
        with Pool(htcondor=htcondor_version) as pool:
            job = pool.submit(executable="/bin/true")
            job.expect_completed()
            pool.inject_at(Phase.RUNNING, job, UnwritableDirectory(pool["ep1"])).expect_fired()

    with pytest.raises(HarnessError, match=r"at RUNNING of job 1\.0 fired .* late, when that phase was over"):
        fire_late()


def test_a_fault_that_never_fired_is_an_error(htcondor_version):
    with pytest.raises(HarnessError, match="never fired"), Pool(htcondor=htcondor_version) as pool:
        pool.inject_at(Event.JOB_HELD, pool.submit(**RUN_UNTIL_TOLD), UnwritableDirectory(pool["ep1"]))


def test_an_event_from_before_does_not_fire_a_fault():
    def arm_too_late(pool):
        job = pool.submit(**RUN_UNTIL_TOLD)
        pool.watch(60, until=lambda: job.node)
        pool.inject_at(Event.EXECUTE, job, UnwritableDirectory(pool["ep1"]))
        pool.watch(1)

    with pytest.raises(HarnessError, match="never fired"), Pool() as pool:
        arm_too_late(pool)


def test_a_fault_that_lands_after_its_job_has_ended_is_an_error():
    def fire_slowly(pool):
        class Slow(UnwritableDirectory):
            def inject(self, undo):
                job.expect_completed()
                super().inject(undo)

        job = pool.submit(executable="/bin/true", hold=True)
        trigger = pool.inject_at(Event.JOB_RELEASED, job, Slow(pool["ep1"]))
        pool["ap"].run(["condor_release", job.id], user="alice")
        trigger.expect_fired()

    with pytest.raises(HarnessError, match="late, when the job had ended"), Pool() as pool:
        fire_slowly(pool)
