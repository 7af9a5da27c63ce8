"""What a test is called in reports, and the command that runs it again."""

import re
import shlex
from functools import cache

import pytest

from harness.scenarios import scenario_files

_scenario_files = cache(scenario_files)


def identify(item: pytest.Item) -> dict[str, str]:
    """A result's name, version and rerun."""
    label = str(getattr(getattr(item, "callspec", None), "params", {}).get("htcondor_version", ""))
    file, _, test = item.nodeid.partition("::")
    scenario = next((name for name, path in _scenario_files().items() if path == item.path), "")
    target = f"{scenario or item.path}::{test}" if test else str(item.path)
    return {
        "name": f"{scenario or file or item.path.name}::{without_version(test or item.name, label)}",
        "version": label,
        "rerun": shlex.join(["condor-chaos", "run", target, *_options(item, label)]),
    }


def without_version(test: str, label: str) -> str:
    """`test_it[23.9-small]` becomes `test_it[small]`, so that its versions share a row."""
    function, _, parameters = test.removesuffix("]").partition("[")
    if not label or not parameters:
        return test
    in_id = "|".join(map(re.escape, (label, label.encode("unicode_escape").decode())))
    rest = re.sub(rf"^(?:{in_id})(?:-|$)|-(?:{in_id})(?=-|$)", "", parameters, count=1)
    return f"{function}[{rest}]" if rest else function


def _options(item: pytest.Item, label: str) -> list[str]:
    """Not --chaos-report: running it again must not replace the evidence."""
    config, is_bug_test = item.config, "bug" in getattr(item, "fixturenames", ())
    versions, pool_file = config.getoption("htcondor"), config.getoption("pool_file")
    options = [
        *(("htcondor", version) for version in ([label] if label in versions else versions)),
        ("pool-file", pool_file and config.invocation_params.dir / pool_file),
        ("expect", is_bug_test and config.getoption("chaos_expect")),
        *(("engine", url) for url in config.getoption("chaos_engine")[:1]),
    ]
    return [f"--{name}={value}" for name, value in options if value]
