"""Bundles from real pools."""

import json
import re
import shlex

import pytest

from containers.condor.node import SIGNING_KEY, TOKEN
from fault_injectors import MissingPasswdEntry, RevokedToken
from harness import Event, ExpectationFailed
from harness.evidence import Result, collect, read_bundle, write_reports

TALKATIVE = """
ALL_DEBUG = D_SUB_SECOND D_FULLDEBUG D_SECURITY:2 D_COMMAND D_JOB D_MACHINE
SEC_DEBUG_PRINT_KEYS = true
MAX_DEFAULT_LOG = 100Mb
"""
SITE_PASSWORD = "a-made-up-phrase"
FAILED = Result("test", "asked", "failed")


def everything_in(folder):
    return "\n".join(path.read_text() for path in folder.rglob("*") if path.is_file())


@pytest.mark.pool(
    domain=True,
    config={"all": TALKATIVE, "ep1": "SEC_PASSWORD_FILE = /tmp/site-password"},
    allow=["daemon-crash", "job-lost"],
)
def test_no_secret_of_the_pool_reaches_a_bundle_or_a_report(pool, tmp_path):
    ap, ep1, domain = pool["ap"], pool["ep1"], pool["dc1"].domain
    ep1.run(["/usr/sbin/condor_store_cred", "-f", "/tmp/site-password", "-p", SITE_PASSWORD])
    tokens = [pool[name].read_text(TOKEN).strip() for name in ("cm", "ap", "ep1")]
    secrets = [
        pool["cm"].read_text(SIGNING_KEY),
        *(token.rpartition(".")[2] for token in tokens),
        *domain.user_passwords.values(),
        *domain.machine_passwords.values(),
        domain.administrator_password,
        SITE_PASSWORD,
    ]
    # HTCondor logs few of these by itself, so put them all in an ad, a user log and the config.
    spilt = " ".join(secrets)
    ep1.reconfigure(f"SPILT = {spilt} {tokens[0]}")
    job = pool.submit(
        executable="/bin/sleep", arguments="600", submit_event_notes=spilt, should_transfer_files="YES"
    )
    job.expect_events(Event.EXECUTE)
    journal = ap.read_text(ap.param("JOB_QUEUE_LOG"))
    claims = re.findall(
        r"(#\d+#\d+)#\[.*\](\w+)", journal + ep1.run("cat /var/log/condor/.startd_claim*").stdout
    )
    logs = "\n".join(getattr(entry, "text", "") for entry in pool.timeline)
    session_keys = set(re.findall(r"KEYPRINTF: \[\d+\] (\w+)", logs))
    transfer_keys = re.findall(r"transkey=(\S+)", logs)
    assert all([claims, session_keys, transfer_keys, SITE_PASSWORD in logs])
    secrets += [*(part for claim in claims for part in claim), *session_keys, *transfer_keys]

    result = Result("test", "asked", "failed", message=f"{spilt} {journal}", details=spilt)
    with_schedd = collect(pool, tmp_path, result)
    ap.run(["pkill", "-KILL", "--exact", "condor_master|condor_schedd"])
    without_schedd = collect(pool, tmp_path, result)
    write_reports(tmp_path, [with_schedd, without_schedd])

    written = everything_in(tmp_path)
    assert [secret for secret in secrets if secret in written] == []
    assert "SPILT = [hidden] [hidden]" in (with_schedd.bundle / "nodes/ep1/config.txt").read_text()
    assert "KEYPRINTF: [32] [hidden]" in (with_schedd.bundle / "nodes/ap/logs/ShadowLog").read_text()
    assert "#[claim 1]" in (without_schedd.bundle / "nodes/ap/job_queue.log").read_text()
    assert list((with_schedd.bundle / "nodes/dc1/samba").iterdir())
    assert read_bundle(with_schedd.bundle).missing == []


@pytest.mark.pool(config={"execute": "LOG = /tmp/moved"})
def test_a_bundle_shows_the_moment_of_failure_and_not_the_healed_pool(pool, tmp_path):
    job = pool.submit(executable="/bin/true", hold=True)
    with (
        pytest.raises(ExpectationFailed) as failure,
        pool.inject(MissingPasswdEntry(pool["ep1"], user="alice")),
        pool.inject(RevokedToken(pool["ep1"], warm_caches=True)),
    ):
        job.expect_completed(within=1)
    pool["ap"].run(["condor_rm", job.id], "alice")
    job.expect_events(Event.JOB_ABORTED)

    result = collect(pool, tmp_path, FAILED, failure.value)

    nodes, bundle = result.bundle / "nodes", read_bundle(result.bundle)
    assert "\nJobStatus = 5\n" in (nodes / "ap/queue.ads").read_text()
    assert "SEC_TOKEN_REVOCATION_EXPR = jti" in (nodes / "cm/config.txt").read_text()
    assert 'Name = "slot1@ep1.pool.test"' in (nodes / "cm/slots.ads").read_text()
    assert "Job submitted" in (nodes / "ap/user-logs/srv/jobs/1/job.log").read_text()
    assert "condor_startd" in (nodes / "ep1/logs/StartLog").read_text()
    assert (
        "condor_submit -terse job.sub (as alice, exited with status 0"
        in (nodes / "ap/commands.log").read_text()
    )
    assert len(bundle.state.active_faults) == 2
    assert result.reported == pool["ap"].version
    waited = bundle.recording.failure
    assert (waited.ended - waited.began).total_seconds() >= 1
    healing = next(entry for entry in bundle.recording.entries if entry.text == "healing")
    assert waited.ended <= bundle.state.time < healing.time


MISHAPS = """
def test_passes(pool):
    pool.submit(executable="/bin/true", hold=True)

def test_dead_daemons(pool):
    pool.submit(executable="/bin/true", hold=True)
    pool["ap"].run(["pkill", "-KILL", "--exact", "condor_master|condor_schedd"])
    key = pool["cm"].read_text("/etc/condor/passwords.d/POOL")
    open("key", "w").write(key)
    assert key == "something else"

def test_dead_node(pool):
    pool.mark()
    pool["ep1"].stop()
    pool.submit(executable="/bin/true").expect_completed()
"""


def test_dead_daemons_and_nodes_stop_nothing_and_the_command_runs_it_again(condor_chaos, tmp_path):
    (tmp_path / "test_mine.py").write_text(MISHAPS)
    run = condor_chaos("run", "test_mine.py", "-n", "2", "--chaos-report", "out")

    out = tmp_path / "out"
    passed, daemons, node = json.loads((out / "results.json").read_text())["results"]
    assert [passed["outcome"], daemons["outcome"], node["outcome"]] == ["passed", "failed", "error"]
    assert passed["bundle"] is None
    assert passed["reported"].startswith("23.9.")
    key = (tmp_path / "key").read_text()
    assert not any(piece in run.stdout + everything_in(out) for piece in (key[:12], key[-12:]))

    [lack] = read_bundle(out / daemons["bundle"]).missing
    assert lack.startswith("nodes/ap/queue.ads: ")
    assert (out / daemons["bundle"] / "nodes/ap/user-logs/srv/jobs/1/job.log").is_file()
    [lack] = read_bundle(out / node["bundle"]).missing
    assert "ep1 is not running" in lack
    for name in ("ep1/logs/StartLog", "ap/queue.ads", "cm/slots.ads"):
        assert (out / node["bundle"] / "nodes" / name).read_text()

    again = condor_chaos(*shlex.split(passed["rerun"])[1:], "--chaos-report=out", "--chaos-bundles=all")
    assert again.returncode == 0
    assert [read_bundle(path).result.name for path in out.glob("bundles/*")] == [passed["name"]]


OWN_POOLS = """
import pytest
from harness import Pool

def spill(pool):
    # Its signature alone has no shape to be known by.
    secret = pool["ep1"].read_text("/etc/condor/tokens.d/pool").strip().rpartition(".")[2]
    with open("secrets", "a") as secrets:
        print(secret, file=secrets)
    print(secret)
    return secret

@pytest.fixture
def own():
    with Pool() as pool:
        yield pool

def test_in_the_block():
    with Pool() as pool:
        secret = spill(pool)
        pool["ep1"].stop()
        assert secret == ""

def test_after_the_block():
    with Pool() as pool:
        secret = spill(pool)
    assert secret == ""

def test_passes_but_for_a_crash(own):
    spill(own)
    own["ap"].run("pkill -KILL ^condor_")
"""


def test_a_pool_that_a_test_makes_is_judged_scrubbed_and_bundled_like_any(pytester, htcondor_version):
    pytester.makepyfile(OWN_POOLS)
    options = [f"--htcondor={htcondor_version}", "--chaos-report=out", "--junitxml=own.xml"]
    run = pytester.runpytest_subprocess(*options, "-o", "junit_logging=all", timeout=400)

    results = json.loads((pytester.path / "out/results.json").read_text())["results"]
    assert [result["outcome"] for result in results] == ["error", "failed", "failed"]
    for result in results:
        assert result["reported"].startswith(htcondor_version)
        assert (pytester.path / "out" / result["bundle"] / "nodes/ep1/logs/StartLog").read_text()
    written = (
        run.stdout.str() + (pytester.path / "own.xml").read_text() + everything_in(pytester.path / "out")
    )
    secrets = (pytester.path / "secrets").read_text().split()
    assert [secret[:12] in written for secret in secrets] == [False] * 3
