"""Noting each pool that starts, and which test it belongs to."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import pytest

from pytest_condor_chaos.starts import listeners

if TYPE_CHECKING:
    from harness.pool.pool import Pool


class Started(NamedTuple):
    """A pool that a test or a fixture has started."""

    pool: "Pool"
    owner: pytest.Item | None
    """None for a fixture of wider scope than one test."""
    versions: Sequence[str]
    """Of --htcondor, those that the run was on then."""


_STARTED = pytest.StashKey[list[Started]]()


def started_in(config: pytest.Config) -> list[Started]:
    """Give every pool that ran when the current test began, or has started since."""
    return config.stash.setdefault(_STARTED, [])


def pools_of(config: pytest.Config) -> list["Pool"]:
    """Give the pools that the current test can have used, in the order in which they started."""
    return [started.pool for started in started_in(config)]


@contextmanager
def _owned_by(owner: pytest.Item | None, config: pytest.Config) -> Iterator[None]:
    listeners.append(lambda pool, versions: started_in(config).append(Started(pool, owner, versions)))
    try:
        yield
    finally:
        listeners.pop()


@pytest.hookimpl(wrapper=True)
def pytest_collection(session: pytest.Session) -> Generator[None, object, object]:
    with _owned_by(None, session.config):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    started = started_in(item.config)
    started[:] = [each for each in started if each.pool.is_running]
    with _owned_by(item, item.config):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(
    fixturedef: "pytest.FixtureDef[Any]", request: pytest.FixtureRequest
) -> Generator[None, object, object]:
    if fixturedef.scope == "function":
        return (yield)
    with _owned_by(None, request.config):
        return (yield)
