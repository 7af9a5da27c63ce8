"""A pytest plugin for ci/leave-out: it removes what each scenario test is about, and requires a failure."""

from unittest.mock import MagicMock

import pytest

import harness.scenarios
from harness import Pool

harness.scenarios.mitigation = lambda name: ""


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if item.name.startswith(("test_symptom", "test_mitigation"))]
    for item in items:
        item.add_marker(pytest.mark.xfail(raises=AssertionError, strict=True))
        if "second_controller" in item.name:  # That mitigation is a host, not config.
            item.add_marker(pytest.mark.pool(domain=True), append=False)


def no_injection(pool, fault):
    injection = MagicMock(started=pool.mark(), **{"__exit__.return_value": False})
    injection.__enter__.return_value = injection
    return injection


@pytest.fixture(autouse=True)
def without_faults(request, monkeypatch):
    if request.node.name.startswith("test_symptom"):
        monkeypatch.setattr(Pool, "inject", no_injection)
