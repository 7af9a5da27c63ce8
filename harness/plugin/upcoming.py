"""Which pool tests this process will run next."""

import pytest

from pytest_condor_chaos.workers import is_worker

_NEXT = pytest.StashKey[pytest.Item | None]()
_LOOKAHEAD = 4


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    item.stash[_NEXT] = nextitem


def upcoming_pool_tests(test: pytest.Item) -> list[pytest.Item]:
    """Give those of the next few tests that take the `pool` fixture."""
    if is_worker(test.config):  # xdist tells a worker only its next test.
        upcoming = [test.stash.get(_NEXT, None)]
    else:
        upcoming = [*test.session.items[test.session.items.index(test) + 1 :][:_LOOKAHEAD]]
    return [item for item in upcoming if item and "_pool_supply" in getattr(item, "fixturenames", ())]
