from fault_injectors import KilledDaemon, Throttle
from harness import Event, Phase


def test_job_survives_losing_its_starter_during_input_transfer(pool):
    pool["ap"].run(["fallocate", "--length=20M", "/tmp/input"])
    with pool.inject(Throttle(pool["ep1"], "1mbit")):
        job = pool.submit(executable="/bin/true", transfer_input_files="/tmp/input")
        pool.inject_at(Phase.INPUT_TRANSFER, job, KilledDaemon(pool["ep1"], "starter")).expect_fired()
        job.expect_no_event(Event.EXECUTE, during=0)
    job.expect_completed()
