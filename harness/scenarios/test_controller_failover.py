"""A domain controller goes down. With only one, jobs stop; with a second, they go on."""

import pytest

from fault_injectors import DomainControllerOutage
from harness.scenarios.known import failed_start

two_controllers = pytest.mark.pool(domain={"controllers": 2})


@pytest.mark.pool(domain=True)
def test_symptom_jobs_stop_with_the_only_controller(pool):
    with pool.inject(DomainControllerOutage(pool["dc1"])):
        job = pool.submit(executable="/bin/true")

        job.expect_events(*failed_start(pool) * 2)
        pool["ep1"].log("Starter").expect(r'getpwnam\("alice"\) failed')


@two_controllers
def test_mitigation_members_fail_over_to_a_second_controller(pool):
    with pool.inject(DomainControllerOutage(pool["dc1"])):
        job = pool.submit(executable="/usr/bin/kvno", arguments="host/ap.pool.test")

        job.expect_completed()
        assert "dc2.pool.test" in pool["ep1"].run(["wbinfo", "--ping-dc"]).stdout


@two_controllers
def test_recovery_controller_catches_up_and_takes_over_again(pool):
    with pool.inject(DomainControllerOutage(pool["dc1"])):
        pool["dc2"].run(["samba-tool", "user", "rename", "alice", "--force-new-cn=Changed meanwhile"])

    pool["dc1"].wait_until("samba-tool user show alice | grep 'Changed meanwhile'", "the change to replicate")
    with pool.inject(DomainControllerOutage(pool["dc2"])):
        pool.submit(executable="/bin/true").expect_completed()
