"""A node's token is revoked. It goes on working while its session lasts, and drops out when that ends."""

import pytest

from fault_injectors import KilledDaemon, RevokedToken
from harness import Event, JobStatus
from harness.scenarios import mitigation

REFUSED = "AUTHENTICATE.*IDTOKENS"


def test_symptom_an_open_session_outlives_the_token(pool):
    with pool.inject(RevokedToken(pool["ep1"], warm_caches=True)):
        pool.submit(executable="/bin/true").expect_completed()

        pool.inject(KilledDaemon(pool["ep1"], "startd"))
        pool["ep1"].log("Startd").expect(REFUSED)


def test_symptom_without_its_session_the_node_drops_out(pool):
    with pool.inject(RevokedToken(pool["ep1"])):
        job = pool.submit(executable="/bin/true")

        pool["ep1"].log("Startd").expect(REFUSED)
        pool.expect_slots("true", count=0)
        job.expect_no_event(Event.EXECUTE, during=3)
        job.expect_status(JobStatus.IDLE)


@pytest.mark.pool(config={"all": mitigation("short-sessions"), "manager": "CLASSAD_LIFETIME = 10"})
def test_mitigation_short_sessions_let_the_revocation_bite(pool):
    with pool.inject(RevokedToken(pool["ep1"], warm_caches=True)):
        pool["ep1"].log("Startd").expect(REFUSED)
        pool.expect_slots("true", count=0)


def test_recovery_node_rejoins_once_its_token_is_good(pool):
    with pool.inject(RevokedToken(pool["ep1"])):
        job = pool.submit(executable="/bin/true")
        pool.expect_slots("true", count=0)

    job.expect_completed()
