"""A check's report in the terminal, with the versions side by side."""

from collections import defaultdict
from collections.abc import Sequence
from textwrap import indent

from rich.console import Console
from rich.text import Text

from harness.check.findings import Finding
from harness.check.stages import Check
from harness.evidence.result import Result
from harness.evidence.scrub import Scrubber
from harness.evidence.terminal import result_table
from harness.evidence.text import headline, printable
from harness.sites.site import NO_CGROUPS

COLOURS = {"passed": "green", "failed": "red", "error": "red", "warning": "yellow"}


def departures(checks: Sequence[Check]) -> dict[str, list[str]]:
    """List the departures from production of all versions, under headings."""
    lines: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for check in checks:
        own = check.site.departures()
        if (clock := check.site.spec.clock) != 1 and "baseline" in check.stages:
            own["Overridden knobs"].append(
                f"all: a clock {clock:g} times as fast, with STARTER_JOB_ENVIRONMENT and "
                "DAGMAN_MANAGER_JOB_APPEND_GETENV added to, and longer timeouts for tools"
            )
        if check.no_cgroups_because:
            own["Not tested"][own["Not tested"].index(NO_CGROUPS)] += f". {check.no_cgroups_because}"
        for heading, entries in own.items():
            for entry in entries:
                lines[heading][entry].append(check.version)
    return {
        heading: [f"{line}{_only(versions, checks)}" for line, versions in entries.items()]
        for heading, entries in lines.items()
    }


def _idle_acceptances(checks: Sequence[Check]) -> list[str]:
    found = {finding.id for check in checks for step in check.steps for finding in step.findings}
    return [name for name in checks[0].site.spec.check.accept if name not in found]


def print_report(console: Console, checks: Sequence[Check]) -> None:
    """Print the departures, each finding once, and the table."""

    def show(text: str, style: str = "") -> None:
        console.print(Text(printable(Scrubber()(text)), style), soft_wrap=True)

    show("Departures from production", "bold")
    for heading, lines in departures(checks).items():
        show(indent("\n  ".join([f"{heading}:", *lines]), "  "))

    findings: dict[Finding, list[str]] = defaultdict(list)
    for check in checks:
        for finding in dict.fromkeys(finding for step in check.steps for finding in step.findings):
            findings[finding].append(check.version)
    for finding, versions in findings.items():
        first, _, rest = str(finding).partition("\n")
        show(f"\n{first}{_only(versions, checks)}", COLOURS.get(finding.severity, ""))
        show(rest)
    for check in checks:
        for step in (step for step in check.steps if step.outcome in ("error", "unsupported")):
            show(f"\n{step.name} on {check.version}: the harness could not do its part", "red")
            show(indent(step.summary, "    "))
    if "drills" in checks[0].stages and (idle := _idle_acceptances(checks)):
        show(f"\nAccepted in pool.toml, but not found: {', '.join(idle)}", "yellow")
    console.print()
    results = [Scrubber().result(result) for check in checks for result in check.results]
    console.print(result_table(results, "Step", _cell))


def _cell(result: Result) -> Text:
    outcome = "not run" if result.outcome == "skipped" else result.outcome
    gist = result.figures[0] if result.figures else headline(result.message)
    return Text.assemble(
        (outcome, COLOURS.get(outcome, "yellow")), printable(f": {gist[:120]}") if gist else ""
    )


def _only(versions: list[str], checks: Sequence[Check]) -> str:
    return "" if len(versions) == len(checks) else f" (only {', '.join(versions)})"
