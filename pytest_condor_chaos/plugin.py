"""The entry point: options, markers and fixtures. The work is done by `harness.plugin`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import pytest

from pytest_condor_chaos import owners, workers
from pytest_condor_chaos.loader import Loader
from pytest_condor_chaos.packages import Shadowed

if TYPE_CHECKING:
    from harness.bugs.bug import Bug
    from harness.plugin.supply import Supply
    from harness.pool.pool import Pool

_LOADER = pytest.StashKey[Loader]()
# Whoever gives one of these wants pools or reports, and should hear of a mistake before any test runs.
_LOADING_OPTIONS = ("htcondor", "pool_file", "chaos_engine", "chaos_expect", "chaos_report")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("condor-chaos")
    group.addoption(
        "--htcondor",
        action="append",
        metavar="VERSION",
        default=[],
        help="run pool tests on this HTCondor version or source (repeatable)",
    )
    group.addoption(
        "--pool-file", metavar="FILE", help="a pool.toml that describes the pools; markers override it"
    )
    group.addoption(
        "--chaos-engine",
        action="append",
        metavar="URL",
        default=[],
        help="a container engine, as unix://PATH or ssh://HOST (repeatable: workers are spread over them)",
    )
    group.addoption(
        "--chaos-expect",
        choices=("reproduced", "fixed"),
        help="fail each bug test whose verdict is another, whatever is known of the version",
    )
    group.addoption(
        "--chaos-report", metavar="DIR", help="write report.html, junit.xml, results.json and bundles there"
    )
    group.addoption(
        "--chaos-bundles",
        choices=("failed", "all", "none"),
        default="failed",
        help="which pool tests leave a bundle of logs, ads and config (default: failed)",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "pool(**arguments): describe the pool fixture, with Pool's arguments")
    config.addinivalue_line(
        "markers", "known_results(reproduced=[], fixed=[]): a bug test's verdict on each exact version"
    )
    if config.getoption("chaos_report") == "":
        raise pytest.UsageError("--chaos-report takes a folder, and got an empty name.")
    loader = config.stash[_LOADER] = Loader(config)
    for plugin in (owners, workers, loader):
        config.pluginmanager.register(plugin)
    if any(map(config.getoption, _LOADING_OPTIONS)):
        try:
            loader.load()
        except Shadowed as error:
            raise pytest.UsageError(error) from None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    loader = metafunc.config.stash[_LOADER]
    if _takes_our_fixtures(metafunc):
        with suppress(Shadowed):  # The test reports that when it is set up, and the others still run.
            loader.load()
    if run := loader.load_if_used():
        run.parametrize(metafunc)


def _takes_our_fixtures(metafunc: pytest.Metafunc) -> bool:
    """The names `pool`, `bug` and `htcondor_version` prove nothing: a project may define them itself."""
    in_force = [same_name[-1] for same_name in metafunc._arg2fixturedefs.values()]
    return any(fixture.func.__module__ == __name__ for fixture in in_force)


@pytest.fixture
def htcondor_version(request: pytest.FixtureRequest) -> str:
    """The HTCondor version in the test's id, such as "23.9"."""
    request.config.stash[_LOADER].load()
    from harness.plugin.versions import version_of

    return version_of(request)


@pytest.fixture(scope="session")
def _pool_supply(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator["Supply"]:
    pytestconfig.stash[_LOADER].load()
    from harness.plugin.supply import Supply

    own_folder = tmp_path_factory.getbasetemp()
    supply = Supply(pytestconfig, own_folder.parent if workers.is_worker(pytestconfig) else own_folder)
    yield supply
    supply.close()


@pytest.fixture
def pool(request: pytest.FixtureRequest, htcondor_version: str, _pool_supply: "Supply") -> Iterator["Pool"]:
    """An unused HTCondor pool, as @pytest.mark.pool(...) describes it."""
    with _pool_supply.lend(request.node) as unused:
        yield unused


@pytest.fixture
def bug(request: pytest.FixtureRequest, pool: "Pool") -> "Bug":
    """Makes this a bug test, which must reach a verdict with `bug.decide(reproduced=..., fixed=...)`."""
    from harness.plugin.bugs import watch_for_bug

    return watch_for_bug(request.node, pool)
