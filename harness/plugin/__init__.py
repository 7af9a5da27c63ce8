"""The pytest plugin. It loads into every run on a user's machine, so it imports the rest only for a pool."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

from containers.errors import InvalidInput
from harness.bugs.verdict import CONCLUSIVE
from harness.plugin import pools
from harness.plugin.bugs import Gate, show_verdicts, watch_for_bug
from harness.plugin.outcomes import UnsupportedGate
from harness.plugin.outcomes import pytest_report_teststatus as pytest_report_teststatus
from harness.plugin.outcomes import pytest_runtest_makereport as pytest_runtest_makereport
from harness.plugin.workers import is_worker
from harness.plugin.workers import pytest_sessionfinish as pytest_sessionfinish
from harness.pool.context import context

if TYPE_CHECKING:
    from harness.bugs.bug import Bug
    from harness.plugin.supply import Supply
    from harness.pool.pool import Pool

_NEXT = pytest.StashKey[pytest.Item | None]()
_LOOKAHEAD = 4


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("condor-chaos")
    group.addoption(
        "--htcondor",
        action="append",
        default=[],
        metavar="VERSION",
        help="run pool tests on this HTCondor version or source (repeatable)",
    )
    group.addoption(
        "--expect",
        choices=CONCLUSIVE,
        help="fail each bug test whose verdict is another, whatever is known of the version",
    )
    group.addoption(
        "--pool-file", metavar="FILE", help="a pool.toml that describes the pools; markers override it"
    )
    group.addoption(
        "--engine",
        action="append",
        default=[],
        metavar="URL",
        help="a Docker engine, as unix://PATH or ssh://HOST (repeatable: workers are spread over them)",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "pool(**arguments): describe the pool fixture, with Pool's arguments")
    config.addinivalue_line(
        "markers", "known_results(reproduced=[], fixed=[]): a bug test's verdict on each exact version"
    )
    config.pluginmanager.register(pools)
    if not is_worker(config):
        config.pluginmanager.register(UnsupportedGate())
        if config.getoption("expect"):
            config.pluginmanager.register(Gate())
    if any(map(config.getoption, ("htcondor", "pool_file", "engine"))):
        from harness.plugin.description import apply_options

        try:
            apply_options(config)
        except InvalidInput as error:
            raise pytest.UsageError(error) from None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if context.versions and "htcondor_version" not in metafunc.fixturenames:
        # A test that makes its own Pool runs on each version too.
        fixtures = [each.func for same_name in metafunc._arg2fixturedefs.values() for each in same_name]
        if any(pools.names_pool(function, set()) for function in (metafunc.function, *fixtures)):
            metafunc.fixturenames.append("htcondor_version")
            metafunc.parametrize("htcondor_version", context.versions)
            return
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
def _pool_supply(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator["Supply"]:
    from harness.plugin.supply import Supply

    own_folder = tmp_path_factory.getbasetemp()
    supply = Supply(pytestconfig, own_folder.parent if is_worker(pytestconfig) else own_folder)
    yield supply
    supply.close()


@pytest.fixture
def pool(request: pytest.FixtureRequest, htcondor_version: str, _pool_supply: "Supply") -> Iterator["Pool"]:
    """An unused HTCondor pool, as @pytest.mark.pool(...) describes it."""
    lease = _pool_supply.take(request.node, _upcoming_pool_tests(request.node))
    context.on_start(lease.pool)
    pools.record_versions(request.node)
    yield lease.pool
    lease.finish()


@pytest.fixture
def bug(request: pytest.FixtureRequest, pool: "Pool") -> "Bug":
    """Makes this a bug test, which must reach a verdict with `bug.decide(reproduced=..., fixed=...)`."""
    return watch_for_bug(request.node, pool)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    item.stash[_NEXT] = nextitem


def _upcoming_pool_tests(test: pytest.Item) -> list[pytest.Item]:
    if is_worker(test.config):  # xdist tells a worker only its next test.
        upcoming = [test.stash.get(_NEXT, None)]
    else:
        upcoming = [*test.session.items[test.session.items.index(test) + 1 :][:_LOOKAHEAD]]
    return [item for item in upcoming if item and "_pool_supply" in getattr(item, "fixturenames", ())]


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Show the verdicts, and what tests measured and passed to `record_property("figures", ...)`."""
    reports = [report for kind in ("passed", "failed") for report in terminalreporter.getreports(kind)]
    show_verdicts(terminalreporter, reports)
    rows = [f"{r.head_line}: {text}" for r in reports for key, text in r.user_properties if key == "figures"]
    if rows:
        terminalreporter.section("figures")
        terminalreporter.line("\n".join(sorted(rows)))
