"""Other projects' tests, on a machine where the product is installed."""

from xml.etree import ElementTree

import pytest

OWN_OPTIONS = """
import pytest

def pytest_addoption(parser):
    parser.addoption("--engine")
    parser.addoption("--expect")

@pytest.fixture
def pool(request): return request.node.get_closest_marker("pool").args[0]

@pytest.fixture
def bug(): return "a beetle"

@pytest.fixture
def htcondor_version(): return "our own"
"""
OWN_TESTS = """
import pytest, containers
from harness import Pool

@pytest.mark.pool("of connections")
def test_own_names(pool, bug, htcondor_version, request):
    assert (pool, bug, htcondor_version) == ("of connections", "a beetle", "our own")
    assert (Pool, containers.BOX) == ("for swimming", "of wood")
    assert (request.config.getoption("engine"), request.config.getoption("expect")) == ("sqlite", "rain")

def test_own_failure(): assert "password=" == "password=mine"
"""


@pytest.fixture
def own_packages(pytester):
    (pytester.mkpydir("harness") / "__init__.py").write_text("Pool = 'for swimming'")
    pytester.makepyfile(containers="BOX = 'of wood'")


@pytest.mark.parametrize("workers", ["0", "1"])
@pytest.mark.usefixtures("own_packages")
def test_a_project_keeps_its_own_packages_options_and_fixtures(pytester, workers):
    pytester.makeconftest(OWN_OPTIONS)
    pytester.makepyfile(OWN_TESTS)

    options = ["--engine=sqlite", "--expect=rain", "--junitxml=own.xml", "-n", workers]
    result = pytester.runpytest_subprocess(*options, timeout=120)

    result.assert_outcomes(passed=1, failed=1, warnings=0)
    result.stdout.fnmatch_lines(["plugins: *condor-chaos*", "E *password=mine*"])
    cases = ElementTree.parse(pytester.path / "own.xml").iter("testcase")
    assert [case.get("name") for case in cases] == ["test_own_names", "test_own_failure"]
    assert result.ret == pytest.ExitCode.TESTS_FAILED


def test_no_process_of_an_unrelated_run_imports_our_packages(pytester):
    pytester.makeconftest(
        """
        import sys
        def pytest_unconfigure():
            with open("imported", "a") as file:
                print(*{"harness", "containers", "fault_injectors", "pytest"} & set(sys.modules), file=file)
        """
    )
    pytester.makepyfile("def test_passes(): assert 1 + 1 == 2\ndef test_fails(): assert 1 + 1 == 3")
    result = pytester.runpytest_subprocess("-n1", "--junitxml=own.xml", timeout=120)
    result.assert_outcomes(passed=1, failed=1)
    assert (pytester.path / "imported").read_text().splitlines() == ["pytest", "pytest"]


@pytest.mark.usefixtures("own_packages")
def test_asking_for_a_pool_where_our_names_are_taken_says_so(pytester):
    complaint = f"condor-chaos needs its own package `harness`, and here that name stands for {pytester.path}"
    pytester.makepyfile(
        """
        import pytest
        @pytest.mark.xfail
        def test_wants_one(pool): pass
        def test_other(): pass
        """
    )
    by_fixture = pytester.runpytest_subprocess("-n1", timeout=120)
    by_fixture.assert_outcomes(passed=1, errors=1)
    by_fixture.stdout.fnmatch_lines([f"{complaint}*Rename that*"])
    by_fixture.stdout.no_fnmatch_line("*packages.py*")

    by_option = pytester.runpytest_subprocess("--htcondor=23.9", timeout=120)
    assert by_option.stderr.str().startswith(f"ERROR: {complaint}")
    assert by_option.ret == pytest.ExitCode.USAGE_ERROR


def test_importing_pool_where_another_of_our_names_is_taken_says_so(pytester):
    pytester.makepyfile(containers="BOX = 'of wood'")
    pytester.makepyfile("import pytest\n@pytest.mark.xfail\ndef test_it():\n    from harness import Pool")
    result = pytester.runpytest_subprocess(timeout=120)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["condor-chaos needs its own package `containers`*"])


def test_one_name_turns_the_plugin_off_and_on(pytester):
    pytester.makepyfile("def test_it(htcondor_version): assert htcondor_version == '23.9'")
    off = pytester.runpytest_subprocess("-p", "no:condor_chaos", timeout=120)
    off.stdout.fnmatch_lines(["*fixture 'htcondor_version' not found"])
    on = pytester.runpytest_subprocess("--disable-plugin-autoload", "-p", "condor_chaos", timeout=120)
    on.assert_outcomes(passed=1)
