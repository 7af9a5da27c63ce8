"""A pytest plugin for ci/test: each pool test runs on one of the versions, picked by a hash of its name."""

import zlib
from collections import defaultdict

# What these are about is the difference between the versions, or that there is none.
ON_EVERY_VERSION = ("harness/scenarios/bugs/", "test_every_fault.py", "test_missing_user.py")


def pytest_collection_modifyitems(config, items):
    variants = defaultdict(list)
    for item in items:
        version = item.callspec.params.get("htcondor_version") if hasattr(item, "callspec") else None
        if version and not any(part in item.nodeid for part in ON_EVERY_VERSION):
            variants[item.nodeid.replace(version, "", 1)].append(item)
    left_out = []
    for name, same_test in variants.items():
        same_test.pop(zlib.crc32(name.encode()) % len(same_test))
        left_out += same_test
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]
