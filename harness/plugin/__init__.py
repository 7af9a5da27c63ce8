"""The pytest plugin. It loads into every run on a user's machine, so it imports the rest only for a pool."""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

from containers.errors import InvalidInput
from harness.plugin.outcomes import pytest_report_teststatus as pytest_report_teststatus
from harness.plugin.outcomes import pytest_runtest_makereport as pytest_runtest_makereport
from harness.plugin.workers import pytest_sessionfinish as pytest_sessionfinish

if TYPE_CHECKING:
    from harness.plugin.supply import Supply
    from harness.pools.pool import Pool

_POOL = pytest.StashKey["Pool"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("condor-chaos")
    group.addoption(
        "--htcondor",
        action="append",
        default=[],
        metavar="VERSION",
        help="run pool tests on this HTCondor version (repeatable)",
    )
    group.addoption(
        "--pool-file", metavar="FILE", help="a pool.toml that describes the pools; markers override it"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "pool(**arguments): describe the pool fixture, with Pool's arguments")
    if config.getoption("htcondor") or config.getoption("pool_file"):
        from harness.plugin.description import check_options

        try:
            check_options(config)
        except InvalidInput as error:
            raise pytest.UsageError(error) from None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    # Asking for `pool` would also catch other projects' fixtures of that name.
    if "htcondor_version" in metafunc.fixturenames:
        from harness.plugin.description import version_labels

        metafunc.parametrize("htcondor_version", version_labels(metafunc.definition), indirect=True)


@pytest.fixture
def htcondor_version(request: pytest.FixtureRequest) -> str:
    """The HTCondor version in the test's id, such as "23.9"."""
    if not hasattr(request, "param"):
        raise InvalidInput("Name `pool` among the test's arguments, so that --htcondor can apply to it.")
    return str(request.param)


@pytest.fixture(scope="session")
def _pool_supply(pytestconfig: pytest.Config) -> Iterator["Supply"]:
    from harness.plugin.supply import Supply

    supply = Supply(pytestconfig)
    yield supply
    supply.close()


@pytest.fixture
def pool(request: pytest.FixtureRequest, htcondor_version: str, _pool_supply: "Supply") -> Iterator["Pool"]:
    """An unused HTCondor pool, as @pytest.mark.pool(...) describes it."""
    request.node.stash[_POOL] = running = _pool_supply.take(request.node)
    yield running
    del request.node.stash[_POOL]
    _pool_supply.discard(running)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, Any]:
    """Confirm the verdict in the call phase. In teardown, a fault that wore off would leave a pass behind."""
    if _POOL not in item.stash:
        return (yield)
    try:
        result = yield
    except BaseException as error:
        item.stash[_POOL].confirm_verdict(error)
        raise
    item.stash[_POOL].confirm_verdict(None)
    return result


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Show what tests measured and passed to `record_property("figures", ...)`."""
    reports = (report for kind in ("passed", "failed") for report in terminalreporter.getreports(kind))
    rows = [f"{r.head_line}: {text}" for r in reports for key, text in r.user_properties if key == "figures"]
    if rows:
        terminalreporter.section("figures")
        terminalreporter.line("\n".join(sorted(rows)))
