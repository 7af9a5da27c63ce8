"""What the plugin does before any pool starts."""

import pytest

OUTCOMES = """
import pytest
from harness import ExpectationFailed, HarnessError, Unsupported

def test_passed(): assert 1 + 1 == 2
def test_failed(): raise ExpectationFailed("the pool misbehaved")
def test_error(): raise HarnessError("the harness broke")
def test_unsupported(): raise Unsupported("no netem")
def test_grouped(): raise ExceptionGroup("both", [ExpectationFailed("a"), HarnessError("b")])

@pytest.mark.xfail
def test_known_bug(): raise ExpectationFailed("as expected")

@pytest.mark.xfail
def test_error_under_xfail(): raise HarnessError("the harness broke")

@pytest.mark.xfail
def test_slip_under_xfail(htcondor_version): {}["typo"]

@pytest.fixture
def broken(): raise HarnessError("no engine")

@pytest.mark.xfail
def test_setup_error_under_xfail(broken): pass
"""


@pytest.mark.parametrize("workers", ["0", "2"])
def test_four_outcomes_stay_apart(pytester, workers):
    pytester.makepyfile(OUTCOMES)
    result = pytester.runpytest_subprocess("-n", workers, "-rs", timeout=120)
    result.assert_outcomes(passed=1, failed=1, errors=5, skipped=1, xfailed=1)
    result.stdout.fnmatch_lines(["UNSUPPORTED*: no netem"])


def test_a_traceback_ends_at_the_tests_own_line(pytester):
    pytester.makepyfile("from harness import Pool\ndef test_typo(): Pool(exeucte=1)")
    result = pytester.runpytest_subprocess(timeout=120)
    result.stdout.fnmatch_lines(["E *Unknown argument 'exeucte'*"])
    result.stdout.no_fnmatch_line("*spec.py*")


def test_an_error_under_xfail_fails_the_run(pytester):
    pytester.makepyfile(OUTCOMES)
    assert pytester.runpytest_subprocess("-k", "test_error_under_xfail", timeout=120).ret == 1


def test_ids_show_the_version_and_a_marker_pins_it(pytester):
    pytester.makepyfile(
        test_ids="""
        import pytest
        def test_free(pool): pass
        @pytest.mark.pool(htcondor="23.9")
        def test_pinned(pool): pass
        @pytest.mark.pool(htcondor={"execute": "25.14"})
        def test_mixed(pool): pass
        """
    )
    result = pytester.runpytest_subprocess("--co", "-q", "--htcondor=23.9", "--htcondor=25.14", timeout=120)
    ids = [line.partition("::")[2] for line in result.outlines if "::" in line]
    assert ids == ["test_free[23.9]", "test_free[25.14]", "test_pinned[23.9]", "test_mixed[23.9+25.14]"]


def test_a_bad_marker_is_the_error_of_its_own_test(pytester):
    pytester.makepyfile(
        """
        import pytest
        @pytest.mark.pool(executes=2)
        def test_typo(pool): pass
        def test_other(): pass
        """
    )
    result = pytester.runpytest_subprocess(timeout=120)
    result.assert_outcomes(passed=1, errors=1)
    result.stdout.fnmatch_lines(["*pytest.mark.pool: Unknown argument 'executes'. Did you mean 'execute'?*"])


def test_an_import_in_the_last_test_is_not_too_late(pytester):
    pytester.makepyfile(
        """
        import pytest

        def test_unrelated(): assert 1 + 1 == 2

        @pytest.mark.xfail
        def test_error_under_xfail():
            from harness import HarnessError
            raise HarnessError("the harness broke")

        def test_unsupported():
            from harness import Unsupported
            raise Unsupported("no netem")
        """
    )
    error = pytester.runpytest_subprocess("-k", "xfail", "-n1", "--junitxml=own.xml", timeout=120)
    error.assert_outcomes(errors=1)
    assert 'errors="1" failures="0"' in (pytester.path / "own.xml").read_text()

    after_a_pass = pytester.runpytest_subprocess("-k", "unrelated or unsupported", timeout=120)
    after_a_pass.assert_outcomes(passed=1, skipped=1)
    assert after_a_pass.ret == pytest.ExitCode.OK


@pytest.mark.parametrize("workers", ["0", "1"])
def test_a_run_in_which_all_was_unsupported_is_no_success(pytester, workers):
    pytester.makepyfile(OUTCOMES)
    result = pytester.runpytest_subprocess("-k", "test_unsupported", "-n", workers, timeout=120)
    result.stdout.fnmatch_lines(["No test has passed*"])
    assert result.ret == 3


OWN_POOLS = """
import pytest, harness
from harness import Pool

def make(): return Pool()

@pytest.fixture
def own(): return Pool()

@pytest.fixture(scope="module")
def shared(): return Pool()

def test_body(): print("ran", Pool().spec.versions, Pool().spec.users)
def test_helper(): print("ran", make().spec.versions)
def test_attribute(): print("ran", harness.Pool().spec.versions)
def test_fixture(own): print("ran", own.spec.versions)
def test_file(): print("ran", Pool.from_file("pool.toml").spec.versions)
def test_pinned(): assert Pool(htcondor="23.9").spec.versions == ["23.9"]
def test_hidden(): print("ran", globals()["make"]().spec.versions)
def test_shared(shared): print("ran", shared.spec.versions)
"""


def test_the_runs_options_reach_a_pool_however_it_is_made(pytester):
    pytester.makepyfile(OWN_POOLS)
    pytester.makefile(".toml", pool='htcondor = "23.9"\nusers = ["bob"]')

    one = pytester.runpytest_subprocess("-s", "--htcondor=25.14", "--pool-file=pool.toml", timeout=120)
    one.assert_outcomes(passed=8)
    assert one.stdout.str().count("ran ['25.14']") == 7
    one.stdout.fnmatch_lines(["*ran*('bob',)"])

    both = pytester.runpytest_subprocess("-s", "--htcondor=23.9", "--htcondor=25.14", timeout=120)
    both.assert_outcomes(passed=11, errors=3)
    assert [both.stdout.str().count(f"ran ['{version}']") for version in ("23.9", "25.14")] == [5, 5]
    both.stdout.fnmatch_lines(["*this Pool would test only one of them*"])
