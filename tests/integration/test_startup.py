import pytest

from containers.archive import File
from containers.images.build import ensure_image
from containers.images.catalog import Recipe, node_recipe
from harness import HarnessError, InvalidInput, Pool


@pytest.mark.parametrize(
    ("config", "kind", "complaint"),
    [
        ({"ap": "A = 1\nnot config"}, InvalidInput, r"(?s)on ap rejects its config.*Line 2.*config-for-ap"),
        (
            {"ep1": "UPDATE_INTERVAL = soon"},
            HarnessError,
            r"(?s)on ep1 will not start.*STARTD.*UPDATE_INTERVAL",
        ),
        ({"cm": "COLLECTOR = /absent"}, HarnessError, r"(?s)on cm will not start.*/absent"),
        ({"ap": "NETWORK_INTERFACE = absent0"}, HarnessError, r"(?s)on ap .*NETWORK_INTERFACE"),
        ({"cm": "DENY_ADVERTISE_STARTD = *"}, HarnessError, r"(?s)STARTD on ep1.*PERMISSION DENIED"),
        ({"ap": "EVENT_LOG ="}, InvalidInput, "EVENT_LOG is empty"),
        ({"ap": "EVENT_LOG = /dev/null"}, InvalidInput, "not a regular file"),
    ],
    ids=["syntax", "startd", "collector", "master", "refused", "no event log", "null event log"],
)
def test_a_pool_that_cannot_start_says_why(htcondor_version, config, kind, complaint):
    with pytest.raises(kind, match=complaint), Pool(htcondor=htcondor_version, config=config):
        pass


def test_a_user_cannot_replace_a_system_account():
    with (
        pytest.raises(InvalidInput, match="condor is one of the image's own accounts"),
        Pool(users=["condor"]),
    ):
        pass


@pytest.mark.pool(htcondor={"all": "25.14", "submit": "23.9"})
def test_versions_can_be_mixed(pool):
    assert (pool["ap"].version[:4], pool["ep1"].version[:5]) == ("23.9", "25.14")
    pool.submit(executable="/bin/true").expect_completed()


@pytest.mark.pool(timers="production")
def test_production_timers_are_htcondors_own(pool):
    assert (pool["cm"].param("NEGOTIATOR_INTERVAL"), pool["ep1"].param("UPDATE_INTERVAL")) == ("60", "300")


@pytest.mark.pool(
    config="NUM_CPUS = 8\nSLOT_TYPE_1 = cpus=1\nNUM_SLOTS_TYPE_1 = 8\nSLOT_TYPE_1_PARTITIONABLE = false"
)
def test_ready_means_that_every_slot_is_advertised(pool):
    assert [slot["State"] for slot in pool.slots()] == ["Unclaimed"] * 8


def test_a_failed_build_quotes_its_output():
    recipe = Recipe("broken", node_recipe().suite, node_recipe())
    vars(recipe)["files"] = {"Dockerfile": File(b"ARG PARENT\nFROM $PARENT\nRUN ls /absent\n")}
    with pytest.raises(HarnessError, match=r"(?s)Could not build the image broken.*No such file"):
        ensure_image(recipe)
