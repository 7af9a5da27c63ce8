"""Running each pool test on each version, whether the fixture gives it its pool or it makes one itself."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from types import CodeType, FunctionType, MethodType
from typing import Any

import pytest

from containers.errors import InvalidInput
from harness.plugin.description import version_labels
from harness.pool.context import context


def parametrize(metafunc: pytest.Metafunc) -> None:
    """Give a pool test one run for each of its versions, and leave other tests alone."""
    if "htcondor_version" in metafunc.fixturenames:
        metafunc.parametrize("htcondor_version", version_labels(metafunc.definition), indirect=True)
    elif context.versions:
        fixtures = [each.func for same_name in metafunc._arg2fixturedefs.values() for each in same_name]
        if any(_names_pool(function, set()) for function in (metafunc.function, *fixtures)):
            metafunc.fixturenames.append("htcondor_version")
            metafunc.parametrize("htcondor_version", context.versions)


def version_of(request: pytest.FixtureRequest) -> str:
    """Give the value of the `htcondor_version` fixture."""
    if not hasattr(request, "param"):
        raise InvalidInput("Name `pool` among the test's arguments, so that --htcondor can apply to it.")
    return str(request.param)


def _names_pool(function: object, seen: set[object]) -> bool:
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
    return (is_named and "htcondor" not in names) or any(_names_pool(value, seen) for value in values)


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
def _running_on(versions: Sequence[str]) -> Iterator[None]:
    """Have the pools that are made meanwhile run that version."""
    before, context.versions = context.versions, versions
    try:
        yield
    finally:
        context.versions = before


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    own = getattr(getattr(item, "callspec", None), "params", {}).get("htcondor_version", "")
    with _running_on([own] if own in context.asked_for else list(context.asked_for)):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef: "pytest.FixtureDef[Any]") -> Generator[None, object, object]:
    if fixturedef.scope == "function":
        return (yield)
    with _running_on(list(context.asked_for)):  # It outlives the test's version.
        return (yield)
