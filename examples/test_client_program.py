from pathlib import Path

from fault_injectors import KilledDaemon

CLIENT = Path(__file__).with_name("job-state")


def test_an_outage_is_not_the_end_of_a_job(pool):
    ap = pool["ap"]
    ap.write_text("/tmp/job-state", CLIENT.read_text())
    job = pool.submit(executable="/bin/true", hold=True)

    def client_says():
        return ap.run(["sh", "/tmp/job-state", job.id], user="alice").stdout.strip()

    assert client_says() == "queued"

    # Without its master, the schedd stays down until the block ends.
    with pool.inject(KilledDaemon(ap, "master", "schedd")):
        assert client_says() == "unknown"

    job.expect_held()
    ap.run(["condor_release", job.id], user="alice")
    pool.expect_recovery()
    assert client_says() == "finished"
