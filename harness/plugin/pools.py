"""Treating every pool of a test alike, whether the fixture gave it or the test made it by itself."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import CodeType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any, NamedTuple

import pytest

from containers.errors import InvalidInput
from harness.plugin.bugs import judging, set_property
from harness.pool.context import context
from harness.spec.versions import version_label

if TYPE_CHECKING:
    from harness.pool.pool import Pool


class Started(NamedTuple):
    """A pool that a test or a fixture has started."""

    pool: "Pool"
    owner: pytest.Item | None
    """None for a fixture of wider scope than one test."""
    versions: Sequence[str]
    """Of --htcondor, those that the run was on then."""


# Every pool that ran when the current test began, or has started since.
_STARTED = pytest.StashKey[list[Started]]()


def pools_of(config: pytest.Config) -> list["Pool"]:
    """Give the pools that the current test can have used, in the order in which they started."""
    return [started.pool for started in config.stash.get(_STARTED, [])]


def names_pool(function: object, seen: set[object]) -> bool:
    """Tell whether the function, or one that it names, makes a `Pool` and does not pin its version."""
    if isinstance(function, MethodType):
        function = function.__func__
    if not isinstance(function, FunctionType) or function in seen:
        return False
    seen.add(function)
    names = _names_in(function.__code__)
    values = [function.__globals__.get(name) for name in names]
    homes = [value.__module__ for value in values if isinstance(value, type)]
    is_named = "harness.pool.pool" in homes or {"harness", "Pool"} <= names
    return (is_named and "htcondor" not in names) or any(names_pool(value, seen) for value in values)


def _names_in(code: CodeType) -> set[str]:
    """The globals and attributes that the code uses, and the keywords of its calls."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= _names_in(constant)
        elif isinstance(constant, tuple):
            names.update(word for word in constant if isinstance(word, str))
    return names


@contextmanager
def _collecting(config: pytest.Config, owner: pytest.Item | None, versions: Sequence[str]) -> Iterator[None]:
    """Have the pools that are made meanwhile run that version, and note them."""
    started, before = config.stash.setdefault(_STARTED, []), (context.on_start, context.versions)
    context.on_start, context.versions = lambda pool: started.append(Started(pool, owner, versions)), versions
    try:
        yield
    finally:
        context.on_start, context.versions = before


@pytest.hookimpl(wrapper=True)
def pytest_collection(session: pytest.Session) -> Generator[None, object, object]:
    with _collecting(session.config, None, list(context.asked_for)):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    started = item.config.stash.setdefault(_STARTED, [])
    started[:] = [each for each in started if each.pool.is_running]
    own = getattr(getattr(item, "callspec", None), "params", {}).get("htcondor_version", "")
    with _collecting(item.config, item, [own] if own in context.asked_for else list(context.asked_for)):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(
    fixturedef: "pytest.FixtureDef[Any]", request: pytest.FixtureRequest
) -> Generator[None, object, object]:
    if fixturedef.scope == "function":
        return (yield)
    with _collecting(request.config, None, list(context.asked_for)):  # It outlives the test's version.
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, Any]:
    """Confirm the verdict in the call phase. In teardown, a fault that wore off would leave a pass behind."""
    try:
        with judging(item):
            try:
                result = yield
            except BaseException as error:
                _confirm(item, error)
                raise
            _confirm(item, None)
            return result
    finally:
        record_versions(item)


def _confirm(test: pytest.Item, error: BaseException | None) -> None:
    with ExitStack() as verdicts:
        for pool, owner, versions in test.config.stash[_STARTED]:
            if not pool.is_running:
                continue
            if owner is test:
                verdicts.callback(pool.confirm_verdict, error)
            elif not error:
                verdicts.callback(pool.confirm_so_far)
                if (
                    owner
                    and versions != context.versions
                    and pool.spec.versions == [*map(context.asked_for.get, versions)]
                ):
                    raise InvalidInput(
                        f"{pool} was made for {owner.name}, and outlives it. So this test would not run "
                        "on the version that it is asked to. Make the pool anew for each test."
                    )


def record_versions(test: pytest.Item) -> None:
    """Note what the daemons of the test's pools have reported. The test may have upgraded a node."""
    reported = [version for pool in pools_of(test.config) for version in pool.reported_versions.split("+")]
    if reported:
        set_property(test, "htcondor", version_label(reported))
