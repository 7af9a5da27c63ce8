import json
import re
from pathlib import Path

STEPS = [
    {"at": 0, "fault": "DnsOutage", "node": "cm"},
    {"at": 10, "lasts": 100, "fault": "BrokenExec", "node": "ep1"},
]


def test_a_violation_is_shrunk_to_a_test_that_fails(condor_chaos, tmp_path):
    (tmp_path / "plan.json").write_text(json.dumps({"steps": STEPS}))

    result = condor_chaos("soak", "--plan", "plan.json", "--clock", "25", "-n", "2")

    assert re.search(r"shrunk from 2 to 1 .*: BrokenExec\(ep1\)", result.stdout), result.stdout
    assert "broke job-lost in 5 of 5 runs" in result.stdout
    assert result.returncode == 1
    written = Path(re.search(r"as a test: (.*)", result.stdout)[1])
    assert written.read_text() == (Path(__file__).parent / "written/test_job_lost.py").read_text()
    rerun = condor_chaos("run", written)
    assert "broke an invariant. job-lost" in rerun.stdout
    assert rerun.returncode == 1
