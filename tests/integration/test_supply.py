"""Pools that start ahead of their test."""

from containers.engine import engine

TESTS = """
import pathlib, pytest
from containers.concurrency import ticks
from containers.engine import engine
from containers.ownership import owner_labels

def own_networks():
    [(label, owner)] = owner_labels().items()
    pathlib.Path("owner").write_text(f"{label}={owner}")
    return engine().api.networks(filters={"label": f"{label}={owner}"})

def test_first(pool):
    assert any(len(own_networks()) > 1 for _ in ticks(60))
    pool["ap"].write_text("/tmp/used", "")
    assert pool.submit(executable="/bin/true").id == "1.0"

@pytest.mark.pool(config="not config")
def test_bad_config(pool): pass

def test_unused(pool):
    assert not pool["ap"].succeeds("test -e /tmp/used")
    assert pool.submit(executable="/bin/true").id == "1.0"

@pytest.mark.skip
def test_skipped(pool): pass
"""


def test_each_test_gets_its_own_pool_and_its_own_error_and_none_is_left(pytester):
    pytester.makepyfile(TESTS)

    result = pytester.runpytest_subprocess("-rE", timeout=300)

    result.assert_outcomes(passed=2, errors=1, skipped=1)
    result.stdout.fnmatch_lines(["ERROR *test_bad_config*"])
    ours = {"label": (pytester.path / "owner").read_text()}
    assert engine().api.networks(filters=ours) == engine().api.containers(all=True, filters=ours) == []


AGEING = """
import pytest

long_test = []

def test_short(pool): pass
def test_short_too(pool): pass

def test_long(pool):
    long_test.append(pool.mark().time)
    pool.watch(15)

@pytest.mark.parametrize("_", [1, 2])
def test_after_it(pool, _):
    started = pool["ap"].log("Master").expect("STARTING UP").time
    assert (started - long_test[0]).total_seconds() > 10
"""


def test_a_pool_does_not_age_while_it_waits_for_its_test(pytester):
    pytester.makepyfile(AGEING)
    pytester.runpytest_subprocess(timeout=400).assert_outcomes(passed=5)
