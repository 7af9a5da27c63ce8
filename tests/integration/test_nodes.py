import pytest

from containers.condor.node import TOKEN
from harness import CommandFailed, CommandTimedOut, ExpectationFailed, InvalidInput

AWKWARD = """it's "a" $(touch /tmp/ran) `touch /tmp/ran` ; é\\"""


def test_commands(pool):
    node = pool["ep1"]
    result = node.run("echo out; echo err >&2; exit 3", check=False)
    assert (result.returncode, result.stdout, result.stderr) == (3, "out\n", "err\n")
    assert node.run("kill -TERM $$", check=False).returncode == 143
    assert node.run("id -un; pwd", user="alice").stdout == "alice\n/home/alice\n"
    assert node.run(["printf", "%s", AWKWARD]).stdout == AWKWARD
    assert node.run(["true"], stdin="unread" * 10**6).returncode == 0
    assert node.run("hostname; hostname -i").stdout.split() == [node.hostname, node.address]

    noisy = node.run("tee /dev/stderr", stdin="x" * 5 * 10**6)
    assert len(noisy.stdout) == len(noisy.stderr) == 5 * 10**6

    path = '/tmp/it\'s "a" $(touch ran)'
    node.write_text(path, f"{AWKWARD}\r\n")
    assert node.read_text(path) == f"{AWKWARD}\r\n"
    assert not node.succeeds("ls /tmp/ran || ls /root/ran")

    with pytest.raises(CommandFailed, match=r"(?s)On ep1, as root.*status 2.*ls /absent.*No such file"):
        node.run(["ls", "/absent"])
    with pytest.raises(InvalidInput, match="Unknown user 'mallory' on ep1"):
        node.run("true", user="mallory", check=False)
    with pytest.raises(InvalidInput, match="Unknown node 'ep2'"):
        pool["ep2"]


def test_a_command_that_times_out_is_killed_with_its_children(pool):
    with pytest.raises(CommandTimedOut, match="killed after 1 s"):
        pool["ep1"].run("sleep 611 & sleep 612", timeout=1, check=False)
    pool["ep1"].run("while pgrep --exact sleep; do :; done", timeout=20)


@pytest.mark.pool(
    execute=2, config={"all": "A = all\nB = all", "execute": "B = role\nC = role", "ep2": "C = own"}
)
def test_config_applies_from_the_widest_scope_to_the_narrowest(pool, htcondor_version):
    assert [pool["ep2"].param(knob) for knob in "ABC"] == ["all", "role", "own"]
    assert (pool["ep1"].param("C"), pool["ap"].param("B")) == ("role", "all")
    assert {slot["Machine"] for slot in pool.slots()} == {"ep1.pool.test", "ep2.pool.test"}
    assert all(pool[name].version.startswith(f"{htcondor_version}.") for name in ("cm", "ap", "ep1", "ep2"))
    with pytest.raises(InvalidInput, match="Not defined: C"):
        pool["cm"].param("C")


def test_reconfigure_reaches_the_running_daemons(pool):
    with pytest.raises(InvalidInput, match="rejects its config"):
        pool["ep1"].reconfigure("this is not config")

    pool["ep1"].reconfigure("COLOUR = red")

    assert pool["ep1"].run(["condor_config_val", "-startd", "COLOUR"]).stdout == "red\n"


def test_a_log_spans_rotation_and_slots_and_never_repeats_itself(pool):
    node, log = pool["ep1"], "/var/log/condor/StarterLog"
    before = pool.mark()
    node.run(f"echo one >> {log}.slot1")
    node.log("Starter").expect("^one$")
    rotate = f"echo two >> {log}.slot1; mv {log}.slot1 {log}.slot1.old; echo three >> {log}.slot1"
    node.run(f"{rotate}; touch --reference={log}.slot1 {log}.slot1.old")  # As within one tick of the kernel.
    node.run(f"echo four >> {log}.slot2")

    assert [node.log("starter").expect("^(t|f)\\w+$").text for _ in range(3)] == ["two", "three", "four"]
    with pytest.raises(ExpectationFailed, match=r"(?s)too early to count:\s+one"):
        node.log("Starter").expect("^one$", within=0.5)
    with pytest.raises(ExpectationFailed):
        node.log("Startd").expect("STARTING UP", since=before, within=0.5)
    assert "condor_startd" in node.log("StartLog").expect("STARTING UP").text
    with pytest.raises(InvalidInput, match="Unknown daemon 'Stater'"):
        node.log("Stater")


def test_daemons_need_the_pools_own_token(pool):
    ping = ["condor_ping", "-type", "collector", "-table", "DAEMON"]
    assert "IDTOKENS" in pool["ep1"].run(ping).stdout
    assert "ALLOW" not in pool["ep1"].run(ping, user="alice", check=False).stdout


@pytest.mark.pool(execute=0)
def test_commands_are_logged_without_their_input_or_secrets(pool, caplog):
    with caplog.at_level("DEBUG", logger="condor_chaos.commands"):
        pool["ap"].run(["grep", "-q", "needle"], stdin="a needle in a haystack")
    assert "-ap: grep -q needle (as root, exited with status 0" in caplog.text
    assert "haystack" not in caplog.text

    signature = pool["ap"].read_text(TOKEN).strip().rpartition(".")[2]
    with caplog.at_level("DEBUG", logger="condor_chaos.commands"), pytest.raises(CommandFailed) as failure:
        pool["cm"].run(["ls", "--", signature])
    assert signature not in f"{caplog.text} {failure.value}"
