import pytest

from harness import ExpectationFailed, InvalidInput, Verdict
from harness.bugs.verdict import judge, known_results
from harness.scenarios import scenario_files
from harness.spec.versions import version_label

KNOWN = {"23.9.6": Verdict.REPRODUCED, "25.14.1": Verdict.FIXED}


def passes(seen, version, demanded):
    try:
        judge(Verdict(seen), version, KNOWN, demanded)
    except ExpectationFailed:
        return False
    return True


@pytest.mark.parametrize(
    ("version", "demanded", "passing"),
    [
        ("23.9.6", None, {"reproduced"}),
        ("25.14.1", None, {"fixed"}),
        ("25.14.10", None, {"reproduced", "fixed"}),
        ("23.9.6+25.14.1", None, {"reproduced", "fixed"}),
        ("23.9.6", "fixed", {"fixed"}),
        ("24.0.1", "reproduced", {"reproduced"}),
    ],
)
def test_which_verdicts_pass(version, demanded, passing):
    assert {seen for seen in Verdict if passes(seen, version, demanded)} == passing


def test_a_label_lists_each_version_once_in_numeric_order():
    assert version_label(["25.14.1", "25.4.0", "25.14.1"]) == "25.4.0+25.14.1"


def test_known_results_take_one_version_or_several():
    assert known_results({"reproduced": "23.9.6", "fixed": ["25.14.1+23.9.6"]}) == {
        "23.9.6": Verdict.REPRODUCED,
        "23.9.6+25.14.1": Verdict.FIXED,
    }


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"fixed": ["25.14"]}, "needs an exact version"),
        ({"fixed": 25.14}, "needs an exact version"),
        ({"fixd": ["25.14.1"]}, "Did you mean 'fixed'"),
        ({"inconclusive": ["25.14.1"]}, "Unknown verdict"),
        ({"fixed": ["25.14.1"], "reproduced": ["25.14.1"]}, "listed both"),
    ],
)
def test_bad_known_results_name_their_cause(given, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        known_results(given)


@pytest.mark.parametrize("workers", ["0", "1"])
def test_a_gate_with_no_bug_test_does_not_open(pytester, workers):
    pytester.makepyfile("def test_unrelated(): assert 1 + 1 == 2")
    result = pytester.runpytest_subprocess("--chaos-expect=fixed", "-n", workers, timeout=120)
    result.stdout.fnmatch_lines(["The run expects 'fixed', but no bug test*"])
    assert result.ret == pytest.ExitCode.USAGE_ERROR


def test_one_name_stands_for_all_bug_scenarios():
    files = scenario_files()
    tickets = {f"htcondor-{number}" for number in (2539, 2730, 2789, 2997, 3210, 3295, 3318)}
    assert {name for name, path in files.items() if path.parent == files["bugs"]} == {
        *tickets,
        "reconnect-reruns-job",
    }
