"""An execute node does not know the job's owner, so the job is sent there and back for ever."""

import pytest

from fault_injectors import MissingPasswdEntry
from harness import Event
from harness.scenarios import mitigation
from harness.scenarios.known import failed_start, series

# The account is missing from a node's own files, or from the one node that gets its users from a domain.
pytestmark = pytest.mark.parametrize(
    "accounts", ["local", pytest.param("domain", marks=pytest.mark.pool(domain={"members": ["ep1"]}))]
)


def test_symptom_job_loops_without_starting(pool, accounts):
    with pool.inject(MissingPasswdEntry(pool["ep1"], user="alice")):
        job = pool.submit(executable="/bin/true")

        job.expect_events(*failed_start(pool) * 2)
        job.expect_ad({"23": "VacateReasonCode == 1008", "25": "VacateReasonCode == 1007"}[series(pool)])
        pool["ep1"].log("Starter").expect("not found in passwd file and SOFT_UID_DOMAIN is False")
        pool.expect_slots('State == "Unclaimed" && Start')  # The node goes on offering itself.
        assert not {Event.EXECUTE, Event.JOB_HELD} & {event.type for event in job.events}


@pytest.mark.pool(config={"execute": mitigation("soft-uid-domain")})
def test_mitigation_soft_uid_domain_runs_the_job(pool, accounts):
    with pool.inject(MissingPasswdEntry(pool["ep1"], user="alice")):
        job = pool.submit(executable="/usr/bin/id", arguments="-u")

        job.expect_completed()
        assert job.stdout == pool["ap"].run(["id", "-u", "alice"]).stdout


def test_recovery_job_runs_once_the_entry_is_back(pool, accounts):
    with pool.inject(MissingPasswdEntry(pool["ep1"], user="alice")):
        job = pool.submit(executable="/usr/bin/whoami")
        job.expect_events(*failed_start(pool))

    job.expect_completed()
    assert job.stdout == "alice\n"
