import pytest

from fault_injectors import (
    BrokenMachineTrust,
    ChangedPassword,
    DisabledAccount,
    DomainControllerOutage,
    MissingJobCredential,
)
from harness import Event, HarnessError, InvalidInput, Pool

KERBEROS_ONLY = "SEC_DEFAULT_AUTHENTICATION_METHODS = KERBEROS"

pytestmark = pytest.mark.pool(domain=True)


@pytest.mark.pool(users=["alice", "o'brien", "carol"], domain={"local_users": ["lara"]})
def test_domain_users_jobs_carry_their_own_ticket(pool):
    script = {"executable": "/bin/sh", "arguments": ["-c", "kvno host/ap.pool.test && klist"]}
    jobs = {user: pool.submit(user=user, **script) for user in ("alice", "o'brien", "carol", "lara")}

    jobs.pop("lara").expect_completed(exit_code=1)
    for user, job in jobs.items():
        job.expect_completed()
        assert f"Default principal: {user}@POOL.TEST" in job.stdout
    assert "alice" not in pool["ep1"].read_text("/etc/passwd")


@pytest.mark.pool(execute=2, domain={"members": ["ep1"]})
def test_only_some_nodes_join(pool):
    assert [pool[name].succeeds("grep -q ^alice: /etc/passwd") for name in ("ap", "ep1", "ep2")] == [
        True,
        False,
        True,
    ]
    for node in pool.execute_nodes:
        job = pool.submit(
            executable="/usr/bin/id", arguments="-gn", requirements=f'Machine == "{node.hostname}"'
        )
        job.expect_completed()
        assert job.stdout == ("domain users\n" if node.name == "ep1" else "alice\n")
    with pytest.raises(InvalidInput, match="ap has not joined"):
        pool["ap"].kinit("alice")


def test_the_controller_serves_dns_and_ldap_and_no_password_expires(pool):
    node = pool["ep1"]
    assert (
        node.run(["getent", "--service=dns", "hosts", "ap.pool.test"]).stdout.split()[0] == pool["ap"].address
    )
    assert "alice" in node.run(["net", "ads", "search", "-P", "(objectClass=user)", "sAMAccountName"]).stdout
    assert (
        "Maximum password age (days): 0" in pool["dc1"].run("samba-tool domain passwordsettings show").stdout
    )
    assert "forwarder" not in pool["dc1"].run("samba-tool testparm --suppress-prompt").stdout


@pytest.mark.pool(config=KERBEROS_ONLY)
@pytest.mark.parametrize("fault", [DisabledAccount, ChangedPassword])
def test_daemons_and_users_can_be_made_to_use_kerberos(pool, fault):
    ping = pool["ap"].run(["condor_ping", "-type", "schedd", "-table", "WRITE"], user="alice").stdout
    assert "KERBEROS" in ping
    assert "alice@pool.test" in ping

    with pool.inject(fault(pool["dc1"], "alice", warm_caches=True)):
        pool.submit(executable="/bin/true").expect_completed()
    with pool.inject(fault(pool["dc1"], "alice")), pytest.raises(HarnessError, match="KERBEROS"):
        pool.submit(executable="/bin/true")

    job = pool.submit(executable="/usr/bin/klist", hold=True)
    with pool.inject(fault(pool["dc1"], "alice")):
        pool["ap"].run(["condor_release", job.id])
        job.expect_events(Event.JOB_EVICTED)
        pool["ep1"].log("Starter").expect("failed to get KRB cred from the shadow")

    job.expect_completed()
    assert "Default principal: alice@POOL.TEST" in job.stdout


@pytest.mark.parametrize(
    "make_fault",
    [
        lambda pool, **caches: DomainControllerOutage(pool["dc1"], **caches),
        lambda pool, **caches: MissingJobCredential(pool["ap"], "alice", **caches),
    ],
    ids=["outage", "credential"],
)
def test_warm_caches_hide_what_cold_ones_show(pool, make_fault):
    pool.submit(executable="/bin/true").expect_completed()

    with pool.inject(make_fault(pool, warm_caches=True)):
        pool.submit(executable="/bin/true").expect_completed()
    with pool.inject(make_fault(pool)):
        job = pool.submit(executable="/bin/true")
        job.expect_events(Event.JOB_EVICTED)
        assert job.node is None


def test_a_schedd_forgets_its_users_when_winbind_does(pool):
    job = pool.submit(executable="/bin/true", hold=True)
    with pool.inject(DomainControllerOutage(pool["dc1"], member=pool["ap"])):
        pool["ap"].run(["condor_release", job.id])
        pool["ap"].log("Shadow").expect("alice not in passwd file")
    job.expect_completed()


@pytest.mark.pool(execute=2)
def test_faults_on_one_member_spare_the_others(pool):
    for fault in (
        DomainControllerOutage(pool["dc1"], member=pool["ep1"]),
        BrokenMachineTrust(pool["dc1"], pool["ep1"]),
        MissingJobCredential(pool["ep1"], "alice"),
    ):
        with pool.inject(fault):
            stuck, spared = (
                pool.submit(executable="/bin/true", requirements=f'Machine == "{node.hostname}"')
                for node in pool.execute_nodes
            )
            spared.expect_completed()
            stuck.expect_no_event(Event.EXECUTE, during=2)
        stuck.expect_completed()


def test_a_name_that_the_domain_has_already_is_refused():
    with pytest.raises(InvalidInput, match="guest"), Pool(domain=True, users=["guest"]):
        pass
