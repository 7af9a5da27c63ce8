import signal
import subprocess
import sys
from pathlib import Path

from containers.concurrency import ticks
from containers.engine import engine

EXAMPLE = Path(__file__).parents[2] / "examples/site/pool.toml"


def test_shell_joins_the_pool_that_up_keeps(condor_chaos, tmp_path):
    command = [Path(sys.executable).with_name("condor-chaos"), "up", EXAMPLE]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as up:
        try:
            assert any(line.startswith("Up until") for line in up.stdout)
            inside = condor_chaos("shell", "--user", "bob", "ap", "sh", "-c", "whoami; hostname; exit 7")
            own_id = "[0-9a-f]{64}(/userdata)?/hostname"
            container = condor_chaos("shell", "ap", "grep", "-Eom1", own_id, "/proc/1/mountinfo")
            typo = condor_chaos("shell", "ep3")
        finally:
            # Again and again, so that some arrive during the clean-up.
            for _ in ticks(0.3, every=0.01):
                up.send_signal(signal.SIGTERM)
        assert up.wait(60) == 0

    assert (inside.stdout, inside.returncode) == ("bob\nlogin.example.org\n", 7)
    assert "Unknown node 'ep3'" in typo.stderr
    assert container.stdout
    assert not engine().api.containers(all=True, filters={"id": container.stdout[:64]})
