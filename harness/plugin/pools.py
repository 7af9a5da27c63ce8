"""Judging every pool of a test alike, whether the fixture gave it or the test made it by itself."""

from contextlib import ExitStack

import pytest

from containers.errors import InvalidInput
from harness.plugin.bugs import judge_bug, set_property
from harness.pool.context import context
from harness.spec.versions import version_label
from pytest_condor_chaos.owners import pools_of, started_in


def judge_test(test: pytest.Item, error: BaseException | None) -> None:
    """Raise if the outcome of the test's body, `error` or else a pass, cannot stand."""
    try:
        _confirm(test, error)
    except BaseException as objection:
        judge_bug(test, objection)
        raise
    else:
        judge_bug(test, error)
    finally:
        record_versions(test)


def _confirm(test: pytest.Item, error: BaseException | None) -> None:
    with ExitStack() as verdicts:
        for pool, owner, versions in started_in(test.config):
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
