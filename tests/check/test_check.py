"""Stages 2 and 3. They run on a fast clock, so they get a pass of their own."""

import re
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
ROLES = {"cm": "use ROLE: CentralManager", "ap": "use ROLE: Submit", "ep": "use ROLE: Execute"}
NO_DRILLS = "check.drills = []"


def rows(report):
    return dict(
        re.findall(
            r"^(?:lint|baseline|drills) +(.+?)  +(passed|failed|error|unsupported|not run)", report, re.M
        )
    )


def test_the_good_example_passes_every_stage(condor_chaos, htcondor_version):
    result = condor_chaos("check", EXAMPLES / "site", "--htcondor", htcondor_version)

    assert list(rows(result.stdout).values()) == ["passed"] * 19, result.stdout
    assert "on ep1 as alice" in result.stdout
    assert "known bug in HTCondor" in result.stdout
    assert "ep: DETECTED_CORES = 24" in result.stdout
    assert result.returncode == 0


def test_seeded_mistakes_that_only_a_running_pool_shows(condor_chaos):
    result = condor_chaos("check", EXAMPLES / "site-with-mistakes", "--htcondor", "25.14")

    for finding in (
        r"70-cloud.conf:5: error \[outsider:ALLOW_ADVERTISE_STARTD\].*\n.*CLAIMTOBE",
        r"70-policy.conf:10: warning \[daemon-warning:JOB_TRANSFORM_SITE\]",
        r"error \[missing-user:attempts\](\n .*)+hold-after-failed-starts.conf",
        r"error \[unwritable-execute:attempts\](\n .*)+check-node-health.conf",
        r"error \[full-execute:lost\](\n .*)+check-node-health.conf",
        r"error \[black-hole-node:lost\](\n .*)+retry-elsewhere.conf",
    ):
        assert re.search(finding, result.stdout), result.stdout
    assert result.returncode == 1


@pytest.mark.parametrize(
    ("node", "config", "said"),
    [
        (
            "ep",
            'START = Memory > 1 && (TARGET.Project == "atlas")',
            r"""ep.conf:4: error \[job-refused:START\]\n.*\n +TARGET.Project == "atlas"\n.*\n"""
            r""".*"\+Project" = '"atlas"'""",
        ),
        (
            "ap",
            "SUBMIT_REQUIREMENT_NAMES = G\nSUBMIT_REQUIREMENT_G = RequestCpus < 9 && AcctGroup =!= undefined",
            r"(?s)ap.conf:5: error \[job-refused.*of it:\n +AcctGroup .*accounting_group =",
        ),
        (
            "ep",
            "NUM_SLOTS_TYPE_1 = 1\nSLOT_TYPE_1 = cpus=64",
            r"(?s)error \[start:daemons\].*STARTD.*StartLog",
        ),
        ("ep", "USER_JOB_WRAPPER = /bin/true", r"ep.conf:4: error \[job-failed:ep\]\n.*none of its output"),
        ("cm", "DENY_ADVERTISE_STARTD = */ep.example.org", r"(?s)error \[start:daemons\].*PERMISSION DENIED"),
    ],
    ids=["START", "submit requirement", "startd dies", "no output", "nodes refused"],
)
def test_a_failed_baseline_names_its_cause_and_no_drill_runs(condor_chaos, write_site, node, config, said):
    write_site(**ROLES | {node: f"{ROLES[node]}\n{config}"})

    result = condor_chaos("check")

    assert re.search(said, result.stdout), result.stdout
    assert rows(result.stdout)["partition"] == "not run"
    assert result.returncode == 1


@pytest.mark.parametrize(("allowed", "outcome"), [("*", "failed"), ("*.example.org", "passed")])
def test_the_outsider_gets_in_only_where_the_policy_lets_it(
    condor_chaos, write_site, htcondor_version, allowed, outcome
):
    common = "".join(f"ALLOW_{level} = {allowed}\n" for level in ("READ", "WRITE", "DAEMON", "NEGOTIATOR"))
    write_site(common, NO_DRILLS, dict.fromkeys(ROLES, ""), **ROLES)

    result = condor_chaos("check", "--htcondor", htcondor_version)

    assert rows(result.stdout)["outsider is refused"] == outcome, result.stdout
    assert "on ep as nobody" in result.stdout


def test_a_site_with_a_domain_gets_a_controller_outage(condor_chaos, write_site):
    write_site("UID_DOMAIN = example.org", "domain = true\ncheck.limits.attempts = 3", **ROLES)

    result = condor_chaos("check", "--drill", "controller-outage")

    assert "error [controller-outage:attempts]" in result.stdout, result.stdout
    assert "no recovery" not in result.stdout


def test_each_kind_is_drilled_and_a_hold_that_is_always_lifted_is_a_loop(condor_chaos, write_site):
    hold = (EXAMPLES / "site/submit/60-hold-after-failed-starts.conf").read_text()
    release = "SYSTEM_PERIODIC_RELEASE = time() - EnteredCurrentStatus > 7200"
    nodes = ROLES | {
        "ap": f"use ROLE: Submit\n{release}\n{hold}",
        "gpu": "use ROLE: Execute\nSTART = WantGpu",
    }
    only_gpu = {"gpu": 'keep_packaged = true\nsubmit = { "+WantGpu" = true }'}
    write_site(
        "UID_DOMAIN = example.org\nSEC_DEFAULT_AUTHENTICATION_METHODS = FS, IDTOKENS, CLAIMTOBE\n"
        "ALLOW_DAEMON = condor@example.org",
        extra=only_gpu,
        **nodes,
    )

    result = condor_chaos("check", "--drill", "missing-user", "--htcondor", "25.14")

    assert "on ep as alice; on gpu as alice" in result.stdout, result.stdout
    assert "error [outsider:ALLOW_DAEMON]" in result.stdout
    assert "ap.conf:6: error [missing-user:attempts]" in result.stdout
    assert "ap.conf:6: error [missing-user@gpu:attempts]" in result.stdout


def test_a_drill_fails_if_a_daemon_crashes_in_it_or_its_jobs_stay_held(condor_chaos, write_site, tmp_path):
    # Aborts the startd once the user is gone. Only what the master starts has the right to signal it.
    (tmp_path / "crash").write_text(
        "#!/bin/sh\nwhile getent passwd alice > /dev/null; do sleep 5; done\n"
        "pkill -ABRT -x condor_startd\nexec sleep infinity\n"
    )
    crash = "CRASH = /usr/local/bin/crash\nDAEMON_LIST = $(DAEMON_LIST) CRASH"
    # A job that has failed to start once is held, and no release helps it.
    hold = (
        "SYSTEM_PERIODIC_HOLD = JobStatus == 1 && NumShadowStarts > 0 && NumJobStarts == 0\n"
        "APPEND_REQUIREMENTS = MY.NumHolds =?= undefined"
    )
    write_site(
        "UID_DOMAIN = example.org",
        extra={"ep": 'keep_packaged = true\nfiles = { "/usr/local/bin/crash" = "crash" }'},
        **ROLES | {"ap": f"use ROLE: Submit\n{hold}", "ep": f"use ROLE: Execute\n{crash}"},
    )

    result = condor_chaos("check", "--drill", "missing-user")

    assert re.search(r"error \[missing-user:daemon-crash\](\n .*)+signal 6", result.stdout), result.stdout
    assert "error [missing-user:stays-held]" in result.stdout
    assert "no recovery" in result.stdout
    assert result.returncode == 1
