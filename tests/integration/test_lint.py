"""Stage 1 and --init, with HTCondor's own parser."""

import re
import shutil
import tomllib
from pathlib import Path

import pytest

from harness.check.stages import Check
from harness.spec.pool import read_pool_file

EXAMPLES = Path(__file__).parents[2] / "examples"
ROLES = {"cm": "use ROLE: CentralManager", "ap": "use ROLE: Submit", "ep": "use ROLE: Execute"}


@pytest.fixture
def lint(htcondor_version):
    def run(path):
        check = Check({**read_pool_file(path), "htcondor": htcondor_version})
        check.lint()
        return {
            f"{f.severity} {f.id}" + (f" {f.place.file.name}:{f.place.line}" if f.place else "")
            for f in check.steps[0].findings
        }

    return run


def test_a_clean_site_has_no_finding_however_it_was_saved(lint, tmp_path):
    site = shutil.copytree(EXAMPLES / "site", tmp_path / "données du site")
    for path in [site / "pool.toml", *site.glob("*/*.conf")]:
        path.write_bytes(
            b"\xef\xbb\xbf" * (path.suffix == ".toml") + path.read_bytes().replace(b"\n", b"\r\n")
        )
    assert lint(site / "pool.toml") == set()


def test_every_seeded_mistake_is_found_at_its_line(lint, htcondor_version):
    old_transform = {"23.9": "warning", "25.14": "error"}[htcondor_version]
    assert lint(EXAMPLES / "site-with-mistakes/pool.toml") == {
        "error template-leftover:30-local.conf 30-local.conf:1",
        "error obsolete:HOSTDENY_WRITE 30-local.conf:2",
        "warning unknown-knob:NEGOTIATOR_INTERVALL 70-cloud.conf:1",
        "error backup-file:50-submit.conf.bak 50-submit.conf.bak:1",
        "error bad-expression:SYSTEM_PERIODIC_REMOVE 70-policy.conf:1",
        "error empty-macro:RELEASE_LIMT 70-policy.conf:5",
        "error missing-file:CLASSAD_USER_MAPFILE_PROJECTS 70-policy.conf:7",
        "error undefined-entry:JOB_TRANSFORM_Billing 70-policy.conf:9",
        f"{old_transform} obsolete:JOB_TRANSFORM_SITE 70-policy.conf:10",
        "error missing-file:STARTD_CRON_CVMFS_EXECUTABLE 70-cvmfs.conf:2",
    }


def test_one_fatal_mistake_does_not_hide_the_next(lint):
    assert lint(EXAMPLES / "site-with-mistakes/fatal.toml") == {
        "error syntax:70-saved-on-windows.conf 70-saved-on-windows.conf:1",
        "error unknown-collector:ap 80-typos.conf:1",
        "error syntax:80-typos.conf 80-typos.conf:2",
        "error syntax:README README:1",
        "error missing-role:STARTD",
    }


@pytest.mark.parametrize(
    ("config", "found"),
    [
        ("A = $(B)\nB = $(A)\nSTART = $(A)", r"error syntax:[AB] ep.conf:[45]"),
        ("if $(IsStartd)\nSTART = (true\nendif", "error bad-expression:START ep.conf:5"),
        ("UPDATE_INTERVAL = 60 # seconds", "error bad-expression:UPDATE_INTERVAL ep.conf:4"),
        ("BUSY = $(LODA) > 1\nSUSPEND = $(BUSY)", "error empty-macro:LODA ep.conf:4"),
        (
            "{% if gpu %}\nX = 1\n{% endif %}",
            r"error template-leftover:ep.conf ep.conf:4,error \S+ ep.conf:6",
        ),
        ("STARTD.LIMIT = 4\nSTART = RequestCpus <= $(LIMIT)\nLOCAL_CONFIG_DIR_EXCLUDE_REGEXP = bak$", ""),
        ("include : /etc/site/absent", "error syntax:ep.conf ep.conf:4"),
        (
            "use POLICY: Desktop\nMAX_STARTD_LOG = 10 Mb\nX = {{1, 2}}\nRANK = 1 $(BONUS:)",
            "",
        ),
    ],
    ids=[
        "circle",
        "one daemon's",
        "comment",
        "through a macro",
        "jinja",
        "one daemon's macro",
        "include",
        "clean",
    ],
)
def test_other_mistakes(lint, write_site, config, found):
    findings = lint(write_site(**ROLES | {"ep": f"use ROLE: Execute\n{config}"}))
    assert re.fullmatch(found, ",".join(sorted(findings)))


def test_a_last_line_with_no_newline_is_named_rightly(lint, write_site, tmp_path):
    path = write_site(**ROLES)
    (tmp_path / "ep.conf").write_text("CONDOR_HOST = cm.example.org\nuse ROLE: Execute\nnot config")
    assert lint(path) == {"error syntax:ep.conf ep.conf:3"}


def test_an_accepted_finding_is_shown_with_its_reason_and_fails_nothing(condor_chaos, write_site):
    nodes = ROLES | {"ap": "use ROLE: Submit\nSYSTEM_PERIODIC_HOLD = (true"}
    write_site(**nodes)
    assert condor_chaos("check", "--lint-only").returncode == 1

    write_site(top='check.accept."bad-expression:SYSTEM_PERIODIC_HOLD" = "Goes next week"', **nodes)
    result = condor_chaos("check", "--lint-only")
    assert "ap.conf:4: accepted" in result.stdout
    assert "Reason: Goes next week" in result.stdout
    assert "cgroups" in result.stdout
    assert result.returncode == 0


def test_init_infers_what_it_can_and_overwrites_nothing(condor_chaos, tmp_path):
    shutil.copytree(EXAMPLES / "site", tmp_path / "my config", ignore=shutil.ignore_patterns("pool.toml"))

    assert condor_chaos("check", "--init", "my config").returncode == 0

    text = (tmp_path / "pool.toml").read_text()
    nodes = tomllib.loads(text)["node"]
    assert nodes["cm"]["hostname"] == "condor.example.org"
    assert {name: node["config"] for name, node in nodes.items()} == {
        name: ["my config/common", f"my config/{folder}"]
        for name, folder in {"cm": "manager", "ap": "submit", "ep": "worker"}.items()
    }
    assert re.search(r'# "/usr/local/bin/node-health" = .*FILL IN', text)
    assert "2 errors" in condor_chaos("check", "--lint-only").stdout  # The two stubs.
    assert condor_chaos("check", "--init", "my config").returncode == 2
    assert (tmp_path / "pool.toml").read_text() == text


def test_an_override_counts_and_a_copy_is_a_backup_only_beside_its_original(lint, write_site, tmp_path):
    (tmp_path / "more").mkdir()
    for name in ("50-site.conf", "50-site.conf.20240101", "99-preemption-off", "20-mount_tmp"):
        (tmp_path / "more" / name).write_text(f"X_{name[:2]} = 1")
    nodes = ROLES | {"ep": "CONDOR_HOST = production.example.org\nuse ROLE: Execute"}
    path = write_site(extra={"ep": 'keep_packaged = true\noverride.CONDOR_HOST = "cm.example.org"'}, **nodes)
    path.write_text(path.read_text().replace('config = "ep.conf"', 'config = ["ep.conf", "more"]'))

    assert lint(path) == {"error backup-file:50-site.conf.20240101 50-site.conf.20240101:1"}


def test_a_secret_in_config_d_is_reported_and_not_quoted(condor_chaos, write_site, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/pool_password").write_text("correct horse")
    (tmp_path / "more/01-password").write_text("START = (true")
    path = write_site(**ROLES)
    path.write_text(path.read_text().replace('config = "ep.conf"', 'config = ["ep.conf", "more"]'))

    result = condor_chaos("check", "--lint-only")

    assert "pool_password:1" in result.stdout
    assert "01-password:1" in result.stdout
    assert "horse" not in result.stdout + result.stderr
    assert result.returncode == 1
