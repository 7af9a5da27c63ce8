"""What a test's report says about its pool."""

from typing import TYPE_CHECKING

import pytest

from harness.bugs.verdict import version_label

if TYPE_CHECKING:
    from harness.pool.node import PoolNode
    from harness.pool.pool import Pool


def set_property(test: pytest.Item, name: str, value: str) -> None:
    test.user_properties[:] = [*(entry for entry in test.user_properties if entry[0] != name), (name, value)]


def record_versions(test: pytest.Item, pool: "Pool") -> None:
    set_property(test, "htcondor", reported_versions(pool))


def reported_versions(pool: "Pool") -> str:
    """Every version that the pool's daemons have reported."""
    versions = [version for node in condor_nodes(pool) for version in (*node.earlier_versions, node.version)]
    return version_label(list(filter(None, versions)))


def condor_nodes(pool: "Pool") -> list["PoolNode"]:
    from harness.pool.node import PoolNode

    return [node for node in pool.nodes if isinstance(node, PoolNode)]
