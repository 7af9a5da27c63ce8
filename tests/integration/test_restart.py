"""The restart that ends an upgrade. The rolling-upgrade scenario covers the rest."""

import pytest

from containers.condor.upgrade import restart_daemons
from containers.errors import StartFailed


@pytest.mark.pool(htcondor="23.9", domain={"members": ["ap"]}, allow="daemon-crash")
def test_restart_ends_the_credmon_and_names_a_daemon_that_stays_down(pool):
    assert restart_daemons(pool["ap"]) == "23.9.6"
    pool["ap"].log("Master").expect("All daemons are gone")  # So it did not come to SIGKILL.
    pool.submit(executable="/bin/true").expect_completed()

    pool["ep1"].add_config({"95-broken": "UPDATE_INTERVAL = soon"})
    with pytest.raises(StartFailed, match=r"(?s)on ep1 will not start.*UPDATE_INTERVAL"):
        restart_daemons(pool["ep1"])
