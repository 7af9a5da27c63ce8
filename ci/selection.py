"""A pytest plugin for ci/test: every test function runs, and most run on one of the versions.

Which one follows from the test's name and the number of commits, so it alternates with each commit.
`ci/test --all` goes without this plugin.
"""

import subprocess
import zlib
from collections import defaultdict

# What these are about is the difference between the versions, or that there is none.
ON_EVERY_VERSION = ("harness/scenarios/bugs/", "test_every_fault.py", "test_missing_user.py")


def pytest_collection_modifyitems(config, items):
    count = subprocess.run(["git", "rev-list", "--count", "HEAD"], capture_output=True, text=True, timeout=60)
    commits = int(count.stdout or 0)
    runs_of_test, left_out = defaultdict(list), []
    for item in items:
        version = item.callspec.params.get("htcondor_version") if hasattr(item, "callspec") else None
        if version and not any(part in item.nodeid for part in ON_EVERY_VERSION):
            runs_of_test[item.nodeid.replace(version, "", 1)].append(item)
    for name, runs in runs_of_test.items():
        runs.pop((zlib.crc32(name.encode()) + commits) % len(runs))
        left_out += runs
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]
