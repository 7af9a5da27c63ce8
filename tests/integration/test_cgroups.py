"""What depends on whether the engine gives cgroups. ci/engines runs this on engines of both kinds."""

import pytest

from containers.cgroups import why_no_cgroups
from containers.engine import engine, engine_facts
from containers.images.build import ensure_image
from containers.images.catalog import htcondor_recipe
from harness import Pool

ROLES = {"cm": "use ROLE: CentralManager", "ap": "use ROLE: Submit", "ep": "use ROLE: Execute"}
TAKES_200_MB = "\"-c 'import time; taken = bytes(range(200)) * 2**20; time.sleep(1)'\""


@pytest.fixture
def reason(htcondor_version):
    reason = why_no_cgroups(ensure_image(htcondor_recipe(htcondor_version)))
    # Otherwise a trial that always failed would turn every test of cgroups into a skip.
    facts = engine_facts()
    if not (facts.remaps_users or facts.is_podman):
        assert bool(reason) == (facts.major_version < 28), reason
    return reason


def test_a_site_gets_the_limits_that_its_jobs_ask_for(write_site, htcondor_version):
    path = write_site(top="cgroups = true", **ROLES)
    with Pool.from_file(path, htcondor=htcondor_version, timers="quick") as pool:
        modest, greedy = (
            pool.submit(executable="/usr/bin/python3", arguments=TAKES_200_MB, request_memory=megabytes)
            for megabytes in (512, 128)
        )
        modest.expect_completed()
        greedy.expect_held(code=34)
        granted = engine().api.inspect_container(pool["ep1"].container_name)["HostConfig"]
        assert not granted["Privileged"]
        assert not any("SYS_ADMIN" in capability for capability in granted["CapAdd"])


def test_a_pool_with_cgroups_starts_or_says_why_not(reason, htcondor_version, condor_chaos, tmp_path):
    (tmp_path / "pool.toml").write_text("cgroups = true\nexecute = 2")
    if reason:
        result = condor_chaos("up", "--htcondor", htcondor_version)
        assert (result.stderr, result.returncode) == (f"condor-chaos: {reason}\n", 3)
        return
    with Pool.from_file(tmp_path / "pool.toml", htcondor=htcondor_version) as pool:
        assert [node.param("BASE_CGROUP") for node in pool.execute_nodes] == ["htcondor"] * 2


def test_check_uses_cgroups_or_says_why_not(condor_chaos, write_site, reason, htcondor_version):
    report = condor_chaos("check", write_site(**ROLES), "--lint-only", "--htcondor", htcondor_version).stdout

    assert (f"no memory or CPU limit is enforced. {reason}" in report) == bool(reason)
    assert f"{'all' if reason else 'cm, ap'}: BASE_CGROUP =" in report
