"""A pool whose test is the first of the run to import `harness`."""

import json

TESTS = """
import pathlib

def test_unrelated(): assert 1 + 1 == 2

def test_would_pass(request):
    from harness import Pool

    pool = Pool(execute=0).start()
    request.addfinalizer(pool.remove)
    key = pool["cm"].read_text("/etc/condor/passwords.d/POOL")
    pathlib.Path("key").write_text(key)
    print("The key is", key)
    pool["ap"].run(["pkill", "-KILL", "--exact", "condor_schedd"])
    pool["ap"].log("Master").expect("SCHEDD .* died")
"""


def test_it_is_judged_scrubbed_and_bundled(pytester, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(pytester.path / "state"))
    pytester.makepyfile(TESTS)

    result = pytester.runpytest_subprocess("-n1", timeout=300)

    result.assert_outcomes(passed=1, failed=1)
    [folder] = (pytester.path / "state/condor-chaos/runs").iterdir()
    result.stdout.fnmatch_lines(["*daemon-crash*", "The key is *", f"condor-chaos report: {folder}/*"])
    assert (pytester.path / "key").read_text() not in result.stdout.str()
    unrelated, failed = json.loads((folder / "results.json").read_text())["results"]
    assert (unrelated["outcome"], failed["outcome"]) == ("passed", "failed")
    assert (folder / failed["bundle"] / "nodes/ap/logs/MasterLog").is_file()
