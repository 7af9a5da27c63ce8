"""A workload on live pools: what it takes for its own, and the invariants that only it can see broken."""

import pytest

from fault_injectors import BrokenExec
from harness import InvariantViolated, JobStatus, Pool, Workload

ROLES = {"cm": "use ROLE: CentralManager", "ap": "use ROLE: Submit", "ep": "use ROLE: Execute"}


def test_each_run_counts_once_on_a_shared_home_and_other_jobs_are_left_alone(write_site):
    shared = "UID_DOMAIN = example.org\nFILESYSTEM_DOMAIN = example.org"
    site = write_site(shared, extra={"ep": "keep_packaged = true\ncount = 2"}, **ROLES)
    with Pool.from_file(site, clock=25) as pool:
        held = pool.submit(executable="/bin/true", hold=True)
        failing = pool.submit(executable="/bin/false")
        workload = Workload(pool)
        workload.run(10)
        workload.finish()
        assert (held.status, failing.ad["ExitCode"]) == (JobStatus.HELD, 1)

    assert len(workload.runs) >= 12  # Eight jobs, and the nodes of a DAG.
    assert all(len(runs) == 1 and runs[0].result for runs in workload.runs.values())


@pytest.mark.pool(timers="production", clock=25)
def test_jobs_that_come_to_nothing_are_lost(pool):
    workload = Workload(pool)
    with pool.inject(BrokenExec(pool["ep1"])):
        workload.run(200)

    with pytest.raises(InvariantViolated, match=r"job-lost: .* left the queue without having succeeded"):
        workload.finish()


@pytest.mark.pool(timers="production", clock=25)
def test_a_job_that_runs_twice_at_once_is_seen_by_its_own_records(pool):
    node, workload = pool["ep1"], Workload(pool)
    workload.run(1)
    node.wait_until("ls /home/chaos-runs/*", "a job to begin")
    job_id = node.run("cat /home/chaos-runs/*").stdout.split()[0]

    # As a copy would that HTCondor has lost track of.
    node.run(["on-clock", "recording-job", job_id, "20"], user="alice")

    with pytest.raises(InvariantViolated, match=f"double-run: Job {job_id} on ap began on ep1"):
        workload.finish()
