"""A site's description and files, and the arithmetic of drills."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import Event, InvalidInput
from harness.check.costs import Costs, hit_reconnect_bug
from harness.check.refusal import job_remedy
from harness.invariants.facts import JobLife
from harness.jobs.description import with_usual
from harness.sites import tree
from harness.spec.pool import PoolSpec
from harness.spec.site import Limits, NodeKind
from harness.timeline.timeline import JobEvent

ROOT = Path(__file__).parents[2]


def events(numbers):
    job = JobLife(None)
    for position, number in enumerate(numbers.split()):
        job.add(JobEvent(position, None, "ap", "1.0", Event(int(number)), {}, ""))
    return job


def test_a_count_numbers_names_and_addresses():
    node = {
        "hostname": "wn09-a.example.org",
        "count": 2,
        "address": "198.51.100.7",
        "aliases": "x.example.org",
    }
    spec = PoolSpec.parse({"node": {"ep": node}})
    assert [(host.name, host.hostnames, str(host.address)) for host in spec.hosts.values()] == [
        ("ep1", ("wn09-a.example.org", "wn09-a", "x.example.org"), "198.51.100.7"),
        ("ep2", ("wn10-a.example.org", "wn10-a"), "198.51.100.8"),
    ]
    assert spec.timers == "production"


@pytest.mark.parametrize(
    ("node", "top", "complaint"),
    [
        ({"hostnmae": "a.test"}, {}, "node.cm: Unknown key 'hostnmae'. Did you mean 'hostname'?"),
        ({"config": "x"}, {}, "node.cm.hostname is missing"),
        ({"hostname": "a.test; reboot"}, {}, "is not a host name"),
        ({"hostname": "a.test", "address": "127.0.0.1"}, {}, "cannot be a host's address"),
        ({"hostname": "a.test", "count": 501}, {}, "less than or equal to 500"),
        (
            {"hostname": "a1.test", "count": 2, "aliases": ["A2.test"]},
            {},
            "Two nodes have the host name a2.test",
        ),
        ({"hostname": "a.test", "override": {"A": "1\nSTART = true"}}, {}, "on one line"),
        ({"hostname": "a.test", "files": {"health": "x"}}, {}, "not a full path"),
        ({"hostname": "a.test"}, {"check": {"limits": {"lots": 1}}}, "Did you mean 'lost'?"),
        (
            {"hostname": "a.test"},
            {"check": {"accept": {"partition:lost": " "}}},
            "check.accept.partition:lost",
        ),
        ({"hostname": "a.test"}, {"users": ["bob"], "job": {"user": "bbo"}}, "Did you mean 'bob'?"),
    ],
)
def test_a_bad_description_names_its_cause(node, top, complaint):
    with pytest.raises(InvalidInput) as error:
        PoolSpec.parse({"node": {"cm": node}, **top})
    assert complaint in str(error.value)


def read(folder, *config):
    return tree.read_files(NodeKind(hostname="a.test", config=config), folder)


def test_each_kind_of_source_goes_to_its_place_and_real_secrets_stay_home(tmp_path):
    for name in (
        "etc/config.d/10",
        "etc/passwords.d/POOL",
        "etc/pool_password",
        "etc/hostkey.pem",
        "role/10",
        "role/20",
        "condor_config.local",
        "30",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    files = read(tmp_path, "etc", "role", "condor_config.local", "30")
    assert {path.removeprefix("/etc/condor/"): file.file.content for path, file in files.items()} == {
        "config.d/10": b"role/10",
        "config.d/20": b"role/20",
        "condor_config.local": b"condor_config.local",
        "config.d/30": b"30",
    }


@pytest.mark.parametrize(
    ("name", "content", "on_node"),
    [
        ("pool_password", b"correct horse", b"withheld\n"),
        ("pool_password.bak", b"\xb6\xd8\xd0\x9b", b"withheld\n"),
        ("pool_password", b"aHVudGVyMg==\n", b""),
        ("condor.keytab", b"\x05\x02\0\0", b"withheld\n"),
        ("host.pem", b"-----BEGIN PRIVATE KEY-----\nTUlJ==\n", b"withheld\n"),
        ("ap", b"# For ap\neyJhbGciOiJIUzI1NiJ9.e30.c2ln\n", b"withheld\n"),
        ("01-password", b"hunter2", b"withheld\n"),
        ("01-password", b"START=true", None),
        ("password", b"# Ours\nSEC_PASSWORD_FILE=/etc/pw\nmistake", None),
        ("token", b"use security : strong", None),
        ("50-token.conf", b"only a mistake", None),
    ],
)
def test_a_secret_among_the_config_files_stays_home_and_config_does_not(tmp_path, name, content, on_node):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf" / name).write_bytes(content)
    [file] = read(tmp_path, "conf").values()
    assert file.file.content == (content if on_node is None else on_node)


@pytest.mark.parametrize(
    ("target", "complaint"),
    [("../../secret", "outside the config tree"), (".", "a folder that holds it"), ("gone", "No such file")],
)
def test_a_bad_link_is_refused(tmp_path, target, complaint):
    (tmp_path / "secret").touch()
    (tmp_path / "site/conf").mkdir(parents=True)
    (tmp_path / "site/conf/link").symlink_to(target)
    with pytest.raises(InvalidInput, match=complaint):
        read(tmp_path / "site", "conf")


def test_a_link_within_the_site_is_followed_and_a_huge_tree_refused(tmp_path):
    (tmp_path / "conf").mkdir()
    (tmp_path / "shared").write_text("A = 1")
    (tmp_path / "conf/link").symlink_to("../shared")
    assert read(tmp_path, "conf")["/etc/condor/config.d/link"].file.content == b"A = 1"
    with (tmp_path / "conf/core").open("w") as huge:
        huge.truncate(1 << 30)
    with pytest.raises(InvalidInput, match="more than 5000 files or 64 MB"):
        read(tmp_path, "conf")


def test_the_good_example_runs_the_mitigations_that_drills_point_to():
    copies = sorted(ROOT.glob("examples/site/*/6?-*.conf"))
    assert len(copies) == 3
    for copy in copies:
        assert copy.read_text() == (ROOT / "harness/scenarios/mitigations" / copy.name[3:]).read_text()


def test_a_jobs_own_commands_win_but_requirements_add_up():
    usual = {"Request_Memory": 1, "Requirements": "a", "+Site": '"x"'}
    assert with_usual(usual, {"request_memory": 2, "requirements": "b"}) == {
        "+Site": '"x"',
        "request_memory": 2,
        "requirements": "(a) && (b)",
    }


ATTEMPTS = {
    "21 4": 1,
    "22 24 4": 1,
    "7": 1,
    "40 7 4": 1,
    "21 4 12 13": 1,
    "1 4": 0,
    "1 22 24 4": 0,
    "1 4 12 13": 0,
}


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(sorted(ATTEMPTS))))
def test_each_attempt_that_never_ran_counts_once(story):
    assert events(f"0 {' '.join(story)} 1 5").failed_starts == sum(ATTEMPTS[part] for part in story)


@pytest.mark.parametrize(
    ("history", "lost", "recovery", "limits", "breached"),
    [
        ("0 1 22 24 4 1 5", 0, 60, {}, []),
        ("0 1 5", 1, 60, {}, ["lost"]),
        ("0 1 " + "22 23 " * 5 + "21 4 1 5", 0, 60, {"reruns": 0}, []),
        ("0 " + "21 4 " * 21, 0, None, {}, ["attempts"]),
        ("0 " + "1 4 " * 21, 0, 60, {}, ["attempts"]),
        ("0 1 4 12 13 1 5", 1, 60, {"lost": 1, "reruns": 0, "held": 0}, ["reruns", "held"]),
    ],
)
def test_limits(history, lost, recovery, limits, breached):
    assert [
        name for name, _ in Costs([events(history)], lost, recovery).breaches(Limits(**limits))
    ] == breached


def test_the_reconnect_bug_is_told_from_a_plain_rerun():
    assert hit_reconnect_bug(events("0 1 " + "22 23 " * 5 + "21 4 1 5"))
    assert not hit_reconnect_bug(events("0 1 22 23 22 24 4 1 5"))


def test_the_remedy_names_what_the_job_lacks_and_not_what_the_machine_does():
    clauses = ['Owner == "galaxy" || Memory < 0', "TARGET.WantGpu"]
    remedy = job_remedy(clauses, job_ad="Cmd = 1", machine_ad="Memory = 1")
    assert 'user = "galaxy"' in remedy
    assert '"+WantGpu"' in remedy
    assert "Memory" not in remedy
    assert "about the machine" in job_remedy(["MY.Healthy"], "", "Memory = 1")
