"""A check's report in the terminal, with the versions side by side."""

from collections import defaultdict
from collections.abc import Sequence
from textwrap import indent

from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.check.findings import Finding, Step
from harness.check.stages import Check
from harness.evidence.scrub import Scrubber
from harness.evidence.text import printable

COLOURS = {"passed": "green", "failed": "red", "error": "red", "warning": "yellow"}


def departures(checks: Sequence[Check]) -> dict[str, list[str]]:
    lines: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for check in checks:
        own = check.site.departures()
        if (clock := check.site.spec.clock) != 1 and "baseline" in check.stages:
            own["Overridden knobs"].append(
                f"all: a clock {clock:g} times as fast, with STARTER_JOB_ENVIRONMENT and "
                "DAGMAN_MANAGER_JOB_APPEND_GETENV added to, and longer timeouts for tools"
            )
        for heading, entries in own.items():
            for entry in entries:
                lines[heading][entry].append(check.version)
    return {
        heading: [f"{line}{_only(versions, checks)}" for line, versions in entries.items()]
        for heading, entries in lines.items()
    }


def idle_acceptances(checks: Sequence[Check]) -> list[str]:
    found = {finding.id for check in checks for step in check.steps for finding in step.findings}
    return [name for name in checks[0].site.spec.check.accept if name not in found]


def print_report(console: Console, checks: Sequence[Check]) -> None:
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
    if "drills" in checks[0].stages and (idle := idle_acceptances(checks)):
        show(f"\nAccepted in pool.toml, but not found: {', '.join(idle)}", "yellow")
    console.print()
    console.print(_table(checks))


def _table(checks: Sequence[Check]) -> Table:
    table = Table("Stage", "Step", box=None, pad_edge=False)
    for check in checks:
        table.add_column(Text(f"HTCondor {check.version}"))
    cells = [{(stage, s.name): s for stage, steps in check.stages.items() for s in steps} for check in checks]
    for row in dict.fromkeys(row for own in sorted(cells, key=len, reverse=True) for row in own):
        table.add_row(*map(Text, row), *(_cell(own[row]) if row in own else "not run" for own in cells))
    return table


def _cell(step: Step) -> Text:
    return Text.assemble(
        (step.outcome, COLOURS.get(step.outcome, "yellow")), f": {step.gist[:120]}" * bool(step.gist)
    )


def _only(versions: list[str], checks: Sequence[Check]) -> str:
    return "" if len(versions) == len(checks) else f" (only {', '.join(versions)})"
