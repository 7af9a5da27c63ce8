import pytest

from fault_injectors import MissingPasswdEntry
from harness import Event


@pytest.mark.pool(execute=1)
def test_job_waits_for_its_owner_to_exist(pool):
    with pool.inject(MissingPasswdEntry(pool["ep1"], user="alice")):
        job = pool.submit(executable="/bin/true")
        job.expect_events(Event.JOB_EVICTED, Event.JOB_EVICTED)
        job.expect_no_event(Event.EXECUTE, during=3)
        pool["ep1"].log("Starter").expect(r'getpwnam\("alice"\) failed')
    job.expect_completed()
