"""How a bug test ends, on real pools. The conditions ask about the pool, so that each can go either way."""

from xml.etree import ElementTree

import pytest

from harness import Bug, ExpectationFailed, HarnessError, InvalidInput, Verdict

HEAD = """
import pytest
pytestmark = pytest.mark.pool(execute=0)

def see_symptom(pool, bug):
    bug.decide(reproduced=lambda: bool(pool["ap"].pids("schedd")), fixed=lambda: bool(pool.slots()))

@pytest.mark.known_results(fixed=["23.9.6"])
def test_differs_from_known(pool, bug): see_symptom(pool, bug)

@pytest.mark.known_results(fixed=["23.9.7"])
def test_unknown_version(pool, bug): see_symptom(pool, bug)
"""

TROUBLE = """
def test_neither(pool, bug):
    bug.decide(reproduced=lambda: bool(pool.slots()), fixed=lambda: bool(pool.slots()), within=0.5)

def test_fails_after_its_verdict(pool, bug):
    see_symptom(pool, bug)
    pool.expect_slots("true", within=0)

def test_harness_error_after_its_verdict(pool, bug):
    see_symptom(pool, bug)
    pool["ap"].run("false")

def test_never_decides(pool, bug): pass
"""


def run(pytester, tests, *options):
    """Each test's ending and verdict, as its JUnit report has them."""
    pytester.makepyfile(tests)
    result = pytester.runpytest_subprocess("--junit-xml=junit.xml", "-v", *options, timeout=300)
    endings = {}
    for case in ElementTree.parse(pytester.path / "junit.xml").iter("testcase"):
        properties = {entry.get("name"): entry.get("value") for entry in case.iter("property")}
        assert properties["htcondor"] == "23.9.6"
        line = next(line for line in result.outlines if f"::{case.get('name')} " in line)
        endings[case.get("name").removesuffix("[23.9]")] = (line.split()[1], properties.get("verdict"))
    return endings


def test_only_a_conclusive_verdict_that_agrees_with_what_is_known_passes(pytester):
    assert run(pytester, HEAD + TROUBLE) == {
        "test_differs_from_known": ("FAILED", "reproduced"),
        "test_unknown_version": ("PASSED", "reproduced"),
        "test_neither": ("FAILED", "inconclusive"),
        "test_fails_after_its_verdict": ("FAILED", "inconclusive"),
        "test_harness_error_after_its_verdict": ("ERROR", None),
        "test_never_decides": ("ERROR", None),
    }


@pytest.mark.parametrize(
    ("test", "expect", "ending"),
    [("test_differs_from_known", "reproduced", "PASSED"), ("test_unknown_version", "fixed", "FAILED")],
)
def test_expect_outranks_what_is_known(pytester, test, expect, ending):
    assert run(pytester, HEAD, "--chaos-expect", expect, "-k", test) == {test: (ending, "reproduced")}


@pytest.mark.pool(htcondor="23.9", execute=0, allow="job-lost")
def test_conditions_that_prove_nothing_give_no_verdict(pool):
    def is_up():
        return bool(pool["ap"].pids("schedd"))

    both = Bug(pool.monitor)
    with pytest.raises(ExpectationFailed, match="both the symptom and the right behaviour"):
        both.decide(reproduced=is_up, fixed=is_up)
    assert both.verdict is Verdict.INCONCLUSIVE
    with pytest.raises(InvalidInput, match=r"calls bug.decide\(\) once"):
        both.decide(reproduced=is_up, fixed=is_up)
    with pytest.raises(InvalidInput, match="fixed= takes a function"):
        Bug(pool.monitor).decide(reproduced=is_up, fixed=is_up())
    with pytest.raises(InvalidInput, match="must return True or False, and returned <function"):
        Bug(pool.monitor).decide(reproduced=lambda: is_up, fixed=is_up)

    job = pool.submit(executable="/bin/true")
    pool["ap"].run(["stop-master", "30"])
    with pytest.raises(HarnessError, match="A query failed"):
        Bug(pool.monitor).decide(reproduced=lambda: not is_up(), fixed=lambda: bool(job.ad), within=0.5)
