"""From pytest's reports, one for each phase, to one result for each test."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from harness.evidence.recording import Recording
from harness.evidence.result import OUTCOMES, Outcome, Result
from harness.plugin.outcomes import Report, outcome_of

RECORDING = TypeAdapter(Recording)

_CUT_SHORT: dict[int, str] = {
    pytest.ExitCode.INTERRUPTED: "The run was interrupted, so tests may be missing.",
    pytest.ExitCode.INTERNAL_ERROR: "pytest failed, so tests may be missing.",
    pytest.ExitCode.USAGE_ERROR: "The run did not do what its arguments asked for.",
    pytest.ExitCode.NO_TESTS_COLLECTED: "No test was found.",
}


class Phases:
    """Sorts reports by test. Under xdist they arrive mixed."""

    def __init__(self) -> None:
        self._open: dict[tuple[str, object], list[Report]] = {}

    def add(self, report: Report) -> list[Report] | None:
        """All of a test's reports, once this is its last."""
        key = (report.nodeid, getattr(report, "node", None))
        self._open.setdefault(key, []).append(report)
        return None if report.when in ("setup", "call") else self._open.pop(key)

    def unfinished(self) -> list[list[Report]]:
        return list(self._open.values())


def results_of_run(reports: Iterable[Report], status: int) -> list[Result]:
    """Give the results in the order of collection. A run that was cut short gets an error besides."""
    phases = Phases()
    tests = [*filter(None, map(phases.add, reports)), *phases.unfinished()]
    tests.sort(key=lambda test: getattr(test[0], "item_index", 0))
    # Each worker reports the same files that it could not collect.
    files = {test[0].nodeid: test for test in tests if test[0].when == "collect"}
    results = [
        *(result_of(test) for test in tests if test[0].when != "collect"),
        *map(result_of, files.values()),
    ]
    is_explained = is_all_unsupported(results) or any(report.failed for [report] in files.values())
    if status in _CUT_SHORT and not is_explained:
        results.append(Result("the run", "", "error", _CUT_SHORT[status]))
    return results


def is_all_unsupported(results: Sequence[Result]) -> bool:
    """Tell whether the run has failed only because the machine could run none of its tests."""
    return {result.outcome for result in results} - {"skipped"} == {"unsupported"}


def result_of(reports: Sequence[Report]) -> Result:
    """Give one test's result, which its gravest phase decides."""
    facts = {name: value for report in reports for name, value in vars(report).items()}
    decisive = min(reports, key=lambda report: OUTCOMES.index(_outcome(report)))
    properties = max((getattr(report, "user_properties", []) for report in reversed(reports)), key=len)
    details = [str(report.longrepr) for report in reports if report.failed]
    if details:
        details += [f"{title}:\n{text.rstrip()}" for title, text in decisive.sections if title != "No bundle"]
    result = Result(
        **facts.get("chaos_test", {"name": decisive.nodeid, "version": ""}),
        outcome=_outcome(decisive),
        message=_message(decisive),
        details="\n\n".join(filter(None, [*details, facts.get("chaos_no_bundle")])),
        reported=str(dict(properties).get("htcondor", facts.get("chaos_reported", ""))),
        verdict=str(dict(properties).get("verdict", "")),
        figures=[str(text) for name, text in properties if name == "figures"],
        seconds=round(sum(getattr(report, "duration", 0) for report in reports), 3),
        bundle=Path(facts["chaos_bundle"]) if "chaos_bundle" in facts else None,
        outline=RECORDING.validate_json(facts["chaos_outline"]) if "chaos_outline" in facts else None,
    )
    if result.outcome == "passed" and not any(report.when == "call" for report in reports):
        return replace(result, outcome="skipped", message="Its body did not run to the end.")
    return result


def _outcome(report: Report) -> Outcome:
    if own := outcome_of(report):
        return "unsupported" if own == "unsupported" else "error"
    if report.failed:
        # xdist reports a worker that crashed as a failure outside the three phases.
        in_test = report.when in ("setup", "call", "teardown")
        return "failed" if in_test and not getattr(report, "chaos_slip", False) else "error"
    if report.skipped:
        return "xfailed" if hasattr(report, "wasxfail") else "skipped"
    return "passed"


def _message(report: Report) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2]).removeprefix("Skipped: ")
    if report.skipped:
        return str(getattr(report, "wasxfail", ""))
    crash = getattr(report.longrepr, "reprcrash", None)
    text = str(crash.message) if crash else str(report.longrepr or "")
    text = re.sub(r"^(harness\.errors\.)?ExpectationFailed: |^containers\.errors\.", "", text)
    return text.strip()
