"""Collecting a test's evidence before its teardown. Plain attributes carry it from an xdist worker."""

from dataclasses import is_dataclass
from typing import TYPE_CHECKING, Any

import pytest

from harness.plugin.outcomes import uses_pool
from harness.plugin.reporting_identity import identify

if TYPE_CHECKING:
    from harness.evidence.scrub import Scrubber
    from harness.plugin.reporting import Destination
    from harness.pool.pool import Pool

# Set once a test has its bundle. By its teardown, the pool can no longer be asked for its secrets.
_SCRUBBER = pytest.StashKey["Scrubber"]()
# Such a test passes, and yet its logs are what a maintainer will ask for.
_VERDICTS_FOR_A_TICKET = ("reproduced", "inconclusive")


def add_evidence(
    item: pytest.Item,
    report: pytest.TestReport,
    error: BaseException | None,
    pool: "Pool | None",
    is_ours: bool,
    destination: "Destination",
) -> None:
    vars(report)["chaos_test"] = identify(item)
    if not is_ours:
        return
    try:
        if _SCRUBBER in item.stash:
            _scrub_report(report, item.stash[_SCRUBBER])
        elif report.failed or _passes_with_bundle(item, report, destination):
            _collect(item, report, error, pool, destination)
        elif pool and report.when == "call" and destination.asked_for:
            _outline(report, pool)
    except Exception as trouble:  # Evidence never changes an outcome.
        report.sections.append(("No bundle", f"{type(trouble).__name__}: {trouble}"))
        vars(report)["chaos_no_bundle"] = f"No bundle was written. {trouble}"


def _passes_with_bundle(item: pytest.Item, report: pytest.TestReport, destination: "Destination") -> bool:
    choice = item.config.getoption("chaos_bundles")
    for_ticket = (
        destination.asked_for and dict(report.user_properties).get("verdict") in _VERDICTS_FOR_A_TICKET
    )
    return report.when == "call" and (choice == "all" or (choice == "failed" and for_ticket))


def _collect(
    item: pytest.Item,
    report: pytest.TestReport,
    error: BaseException | None,
    pool: "Pool | None",
    destination: "Destination",
) -> None:
    from harness.evidence.collection import Evidence
    from harness.plugin.reporting_results import result_of

    evidence = Evidence(pool, error)
    item.stash[_SCRUBBER] = evidence.scrub
    _scrub_report(report, evidence.scrub)
    if (evidence.has_pool or uses_pool(item)) and item.config.getoption("chaos_bundles") != "none":
        result = evidence.write(destination.folder, result_of([report]))
        vars(report).update(chaos_bundle=str(result.bundle), chaos_reported=result.reported)


def _outline(report: pytest.TestReport, pool: "Pool") -> None:
    from harness.evidence.collection import outline
    from harness.plugin.reporting_results import RECORDING, result_of

    if (result := outline(pool, result_of([report]))).outline:
        packed = RECORDING.dump_json(result.outline).decode()
        vars(report).update(chaos_outline=packed, chaos_reported=result.reported)


def _scrub_report(report: pytest.TestReport, scrub: "Scrubber") -> None:
    """The terminal and pytest's own XML read the same report, and CI keeps both."""
    report.sections = _scrubbed(report.sections, scrub)
    report.user_properties = _scrubbed(report.user_properties, scrub)
    if report.failed:
        report.longrepr = _scrubbed(report.longrepr, scrub)
        text = str(report.longrepr)
        if (clean := scrub(text)) != text:  # It is of some other plugin's kind.
            report.longrepr = clean


def _scrubbed(part: Any, scrub: "Scrubber") -> Any:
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
