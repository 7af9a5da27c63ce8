"""Collecting a test's evidence before its teardown. Plain attributes carry it from an xdist worker."""

from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import pytest

from harness.evidence.collection import outline, scrubber_for, write_evidence
from harness.evidence.scrub import Scrubber
from harness.plugin.outcomes import uses_pool
from harness.plugin.reporting_results import RECORDING, result_of
from harness.pool.snapshot import preserved
from pytest_condor_chaos.owners import pools_of

_HAS_BUNDLE = pytest.StashKey[bool]()
# Such a test passes, and yet its logs are what a maintainer will ask for.
_VERDICTS_FOR_A_TICKET = ("reproduced", "inconclusive")


def add_evidence(
    item: pytest.Item,
    report: pytest.TestReport,
    error: BaseException | None,
    folder: Path,
    is_asked_for: bool,
) -> None:
    """Scrub the report of one phase, and give it a bundle or an outline. That never changes an outcome."""
    pools, choice = pools_of(item.config), item.config.getoption("chaos_bundles")
    for_ticket = is_asked_for and dict(report.user_properties).get("verdict") in _VERDICTS_FOR_A_TICKET
    is_wanted = report.failed or (report.when == "call" and (choice == "all" or for_ticket))
    is_wanted &= _HAS_BUNDLE not in item.stash
    # The latest pool that still runs has the most to show.
    pool = max(reversed(pools), key=lambda pool: pool.is_running, default=None)
    try:
        snapshot = preserved(error) or (pool.snapshot() if pool and is_wanted else None)
        scrub = scrubber_for([*(each.monitor for each in pools), *([snapshot.monitor] if snapshot else [])])
        _scrub_report(report, scrub)
    except Exception as trouble:
        words = (
            f"The output is withheld, since secrets could not be taken out of it: {type(trouble).__name__}"
        )
        report.sections, report.user_properties = [], []
        if report.failed:
            report.longrepr = words
        return
    try:
        if is_wanted and choice != "none" and (snapshot or uses_pool(item)):
            item.stash[_HAS_BUNDLE] = True
            result = write_evidence(snapshot, scrub, folder, result_of([report]), error)
            vars(report).update(chaos_bundle=str(result.bundle), chaos_reported=result.reported)
        elif (
            pool
            and report.when == "call"
            and is_asked_for
            and (drawn := outline(pool, result_of([report])).outline)
        ):
            vars(report)["chaos_outline"] = RECORDING.dump_json(drawn).decode()
    except Exception as trouble:
        report.sections.append(("No bundle", scrub(f"{type(trouble).__name__}: {trouble}")))
        vars(report)["chaos_no_bundle"] = scrub(f"No bundle was written. {trouble}")


def _scrub_report(report: pytest.TestReport, scrub: Scrubber) -> None:
    """The terminal and pytest's own XML read the same report, and CI keeps both."""
    report.sections = _scrubbed(report.sections, scrub)
    report.user_properties = _scrubbed(report.user_properties, scrub)
    if hasattr(report, "wasxfail"):
        report.wasxfail = scrub(report.wasxfail)
    if report.longrepr:
        report.longrepr = _scrubbed(report.longrepr, scrub)
        text = str(report.longrepr)
        if (clean := scrub(text)) != text and report.failed:  # It is of some other plugin's kind.
            report.longrepr = clean


def _scrubbed(part: Any, scrub: Scrubber) -> Any:
    """pytest keeps a traceback as nested dataclasses. In that shape it keeps its colours and summary."""
    if isinstance(part, str):
        return scrub(part)
    if type(part) is list and all(isinstance(line, str) for line in part):
        return scrub.each(part)
    if type(part) in (list, tuple):
        return type(part)(_scrubbed(inner, scrub) for inner in part)
    if is_dataclass(part) and hasattr(part, "toterminal"):
        vars(part).update({name: _scrubbed(value, scrub) for name, value in vars(part).items()})
    return part
