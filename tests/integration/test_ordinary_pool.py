"""What works on a pool installed by HTCondor's manual works on the harness's."""

import pytest

from harness import Event, Pool
from harness.sites.overrides import overrides
from harness.sites.site import Site

DEDICATED = """
SLOT_TYPE_1 = cpus=1
NUM_SLOTS_TYPE_1 = 2
SLOT_TYPE_1_PARTITIONABLE = false
DedicatedScheduler = "DedicatedScheduler@ap.pool.test"
STARTD_ATTRS = $(STARTD_ATTRS) DedicatedScheduler
"""
ONE_HOST = """
use ROLE: CentralManager, Submit, Execute
SLOT_TYPE_1 = cpus=1
NUM_SLOTS_TYPE_1 = 4
SLOT_TYPE_1_PARTITIONABLE = false
"""


def collector_grants(node, right):
    return node.succeeds(["condor_ping", "-type", "collector", right], user="alice")


def test_a_user_may_read_and_fetch_a_token_but_not_administer_or_advertise(pool):
    access_point = pool["ap"]
    assert access_point.run("condor_status -af Name", user="alice").stdout == "slot1@ep1.pool.test\n"
    assert not collector_grants(access_point, "WRITE")

    access_point.run("condor_token_fetch -token mine", user="alice")

    assert collector_grants(access_point, "WRITE")
    for right in ("ADMINISTRATOR", "DAEMON", "ADVERTISE_STARTD", "ADVERTISE_SCHEDD", "NEGOTIATOR"):
        assert not collector_grants(access_point, right)


@pytest.mark.pool(config={"execute": DEDICATED})
def test_a_parallel_job_runs(pool):
    pool.submit(universe="parallel", executable="/bin/true", machine_count=2).expect_completed()


@pytest.mark.pool(disk_mb=16, config="NUM_CPUS = 8")
def test_plain_jobs_fill_every_cpu_of_a_node_with_a_small_disk(pool):
    for job in pool.submit_many(8, executable="/bin/sleep", arguments="3600"):
        job.expect_events(Event.EXECUTE)


def test_a_site_gets_a_small_default_request_for_disk_unless_it_has_its_own(write_site):
    def departures(pool):
        config = Site(pool.spec).config_of("cm")
        return [override.knob for override in overrides(pool.spec, config)]

    path = write_site(top='timers = "quick"\ndisk_mb = 64', cm=ONE_HOST)
    with Pool.from_file(path, htcondor="25.14") as pool:
        pool.submit(executable="/bin/true").expect_completed()
        assert "JOB_DEFAULT_REQUESTDISK" in departures(pool)

    path = write_site(cm=f"{ONE_HOST}JOB_DEFAULT_REQUESTDISK = 2000000")
    assert "JOB_DEFAULT_REQUESTDISK" not in departures(Pool.from_file(path, htcondor="25.14"))
