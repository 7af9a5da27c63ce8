"""A site's own config as a pool. Every address that these tests aim at belongs to one of their own pools."""

import json
from pathlib import Path

import pytest

from containers.engine import engine, engine_facts
from containers.site_addresses import require_link
from fault_injectors import DomainControllerOutage, LostCredentials, Partition
from harness import Event, InvalidInput, Pool, Unsupported

EXAMPLE = Path(__file__).parents[2] / "examples/site"
ROLES = {"cm": "use ROLE: CentralManager", "ap": "use ROLE: Submit", "ep": "use ROLE: Execute"}
SAME_USERS = "UID_DOMAIN = example.org\n"


@pytest.fixture
def site(write_site, htcondor_version):
    def make(common="", top="", extra=None, **nodes):
        path = write_site(SAME_USERS + common, top, extra, **(nodes or ROLES))
        return Pool.from_file(path, htcondor=htcondor_version, timers="quick")

    return make


def whoami(pool, **commands):
    job = pool.submit(executable="/usr/bin/whoami", **commands)
    job.expect_completed()
    return job.stdout.strip()


def test_two_runs_share_a_site_subnet_and_nothing_else(htcondor_version):
    first, second = (
        Pool.from_file(EXAMPLE / "pool.toml", htcondor=htcondor_version, timers="quick") for _ in "12"
    )
    with first, second:
        node = first["ep2"]
        assert node.address == second["ep2"].address == "198.51.100.4"
        assert node.run("getent hosts 198.51.100.1").stdout.split()[1::2] == [
            "cm01.example.org",
            "condor.example.org",
        ]
        assert (
            node.read_text("/etc/condor/config.d/50-worker.conf")
            == (EXAMPLE / "worker/50-worker.conf").read_text()
        )
        assert {slot["TotalCpus"] for slot in first.slots()} == {22}

        # No route but to the pool's own nodes, no ARP that the host could answer, and no resolver.
        routes = json.loads(node.run("ip -json route").stdout)
        assert {route["dst"] for route in routes} == {other.address for other in first.nodes} - {node.address}
        assert "NOARP" in node.run("ip link show eth0").stdout
        assert node.read_text("/etc/resolv.conf") == "nameserver 127.0.0.1\n"
        assert engine().api.inspect_network(node.network.name)["Internal"]

        with first.inject(Partition(first["cm"])):
            assert node.reach([second["cm"].address], [9618]) == {"silent"}
            with pytest.raises(Unsupported, match="a firewall drops the packets"):
                require_link(node, first["cm"])
            assert whoami(second) == "alice"
        assert whoami(first) == "alice"


def test_addresses_and_the_interface_follow_from_a_host_based_config(site):
    common = (
        "CONDOR_HOST = 203.0.113.9\nNETWORK_INTERFACE = ens3\n"
        "ALLOW_WRITE = 203.0.113.*\nALLOW_READ = $(ALLOW_WRITE)\n"
        "ALLOW_DAEMON = $(ALLOW_WRITE)\nALLOW_NEGOTIATOR = $(CONDOR_HOST)\nTRUST_UID_DOMAIN = true"
    )
    with site(common, extra=dict.fromkeys(ROLES, "")) as pool:
        assert [node.address for node in pool.nodes] == ["203.0.113.9", "203.0.113.1", "203.0.113.2"]
        assert pool["ep"].succeeds("ip link show ens3")
        assert not pool["ep"].run("grep -rli 'use security' /etc/condor/config.d", check=False).stdout
        assert whoami(pool) == "alice"


SSL = "".join(
    f"AUTH_SSL_{side}_CERTFILE = /etc/grid/host.pem\nAUTH_SSL_{side}_KEYFILE = /etc/grid/host.key\n"
    f"AUTH_SSL_{side}_CADIR = /etc/grid/certificates\n"
    for side in ("SERVER", "CLIENT")
)


@pytest.mark.parametrize(
    ("method", "config"),
    [
        ("PASSWORD", "SEC_PASSWORD_FILE = /etc/site/pool_password"),
        ("SSL", f"{SSL}CERTIFICATE_MAPFILE = /etc/map"),
    ],
    ids=["password", "ssl"],
)
def test_secrets_are_put_where_the_config_looks(site, tmp_path, method, config):
    (tmp_path / "map").write_text(
        'SSL "/CN=.*" condor@example.org\nSSL /CN=/ condor@example.org\nFS /(.*)/ \\1\n'
    )
    extra = dict.fromkeys(ROLES, 'keep_packaged = true\nfiles = { "/etc/map" = "map" }')
    with site(f"SEC_DEFAULT_AUTHENTICATION_METHODS = FS, {method}\n{config}", extra=extra) as pool:
        assert (
            method
            in pool["ep"]
            .run("condor_ping -verbose -type collector DAEMON")
            .stdout.partition("Authenticated using:")[2]
            .split()[0]
        )
        with pool.inject(LostCredentials(pool["ep"])):
            assert not pool.slots()
        assert whoami(pool) == "alice"


def test_a_whole_tree_with_its_own_main_file_ids_and_folders(tmp_path, htcondor_version):
    (tmp_path / "étc condor").mkdir()
    (tmp_path / "étc condor/condor_config").write_bytes(
        b"RELEASE_DIR = /usr\r\nLIBEXEC = /usr/lib64/condor/libexec\r\nLOCAL_DIR = /data/condor\r\n"
        b"CONDOR_IDS = 4321.4321\r\nuse ROLE: Personal\r\nuse SECURITY: recommended_v9_0\r\n"
        b"STARTD.NUM_CPUS = 1\r\nuse FEATURE: StaticSlots\r\nSTARTER_ALLOW_RUNAS_OWNER = false\r\n"
        b"SLOT1_USER = slot\r\nSLOT2_USER = slot\r\nEVENT_LOG = $(LOG)/Events\r\nHISTORY =\r\n"
    )
    node = {"hostname": "solo.example.org", "config": "étc condor", "override": {"NUM_CPUS": 2}}
    with Pool(node={"solo": node}, folder=tmp_path, htcondor=htcondor_version, timers="quick") as pool:
        assert pool["cm"] is pool["ap"] is pool["ep1"] is pool["solo"]
        assert len(pool.slots()) == 2
        assert pool["solo"].run("stat -c %u /data/condor/execute").stdout == "4321\n"
        assert whoami(pool, should_transfer_files="YES") == "slot"
        pool["solo"].reconfigure("START = false")
        pool.expect_slots("Start", count=0)


def test_large_condor_ids_work_or_a_rootless_engine_says_what_to_do(site):
    config, extra, owner = "use ROLE: Personal\nCONDOR_IDS = 700000.700000", "keep_packaged = true", "700000"
    if engine_facts().is_rootless:
        with pytest.raises(Unsupported, match="lower ones under `override`"), site(cm=config):
            pass
        extra, owner = f'{extra}\noverride = {{ CONDOR_IDS = "7000.7000" }}', "7000"
    with site(cm=config, extra={"cm": extra}) as pool:
        assert pool["cm"].run("stat -c %u /var/spool/condor").stdout.strip() == owner


def test_two_managers_and_two_access_points_on_a_shared_file_system(site):
    common = "CONDOR_HOST = cm.example.org, backup.example.org\nFILESYSTEM_DOMAIN = example.org"
    with site(common, **ROLES, backup="DAEMON_LIST = MASTER COLLECTOR", login="use ROLE: Submit") as pool:
        network = pool["ap"].network.name
        held = pool.submit(executable="/bin/true", hold=True)
        job = pool.access_point("login").submit(executable="/bin/pwd", should_transfer_files="NO")

        job.expect_completed()
        assert job.stdout == f"{job.ad['Iwd']}\n"
        assert held.id == job.id
        held.expect_no_event(Event.EXECUTE, during=0)
    assert not engine().api.volumes({"name": network})["Volumes"]


def test_a_site_can_join_the_domain(site):
    with site(top="domain = true") as pool:
        with pool.inject(DomainControllerOutage(pool["dc1"])):
            job = pool.submit(executable="/usr/bin/whoami")
            job.expect_events(Event.JOB_EVICTED)
        job.expect_completed()
        assert job.stdout == "alice\n"


def test_a_config_that_does_not_parse_names_its_line(site):
    with (
        pytest.raises(InvalidInput, match=r"config of ep at .*ep\.conf:4"),
        site(**ROLES | {"ep": "not config"}),
    ):
        pass


def test_users_own_tests_get_the_site_through_pool_file(condor_chaos, tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import pytest\n@pytest.mark.pool(execute=1, timers='quick')\ndef test_it(pool):\n"
        "    job = pool.submit(executable='/bin/true')\n    job.expect_completed()\n"
        "    assert job.node.hostname.startswith('wn0') and job.ad['AcctGroup'] == 'physics'\n"
    )
    result = condor_chaos("run", "test_mine.py", "--pool-file", EXAMPLE / "pool.toml")
    assert result.returncode == 0, result.stdout
