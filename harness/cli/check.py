"""`condor-chaos check`."""

import shlex
import sys
from functools import partial
from pathlib import Path

from containers.errors import InvalidInput
from harness.check.findings import CheckStep
from harness.check.report import departures, print_report
from harness.check.stages import Check, status_of
from harness.evidence import open_folder, write_reports
from harness.evidence.terminal import open_console
from harness.runner.outcomes import Status
from harness.spec.pool import read_pool_file


def check_site(
    pool_file: Path,
    versions: list[str],
    lint_only: bool,
    drills: list[str],
    at_once: int | None,
    report_folder: Path | None,
) -> Status:
    """Check the site on each version, and report on them side by side."""
    if pool_file.is_dir():
        pool_file /= "pool.toml"
    if not pool_file.exists():
        raise InvalidInput(f"There is no {pool_file}. `condor-chaos check --init DIR` writes a first one.")
    arguments = read_pool_file(pool_file)
    if not arguments.get("node"):
        raise InvalidInput(f"{pool_file} describes no site: check needs a [node.NAME] for each kind of host.")
    command = ["condor-chaos", "check", str(pool_file)]
    with open_folder(report_folder) as folder, open_console() as console:
        checks = [
            Check({**arguments, "htcondor": version}, shlex.join([*command, "--htcondor", version]))
            for version in dict.fromkeys(versions)
        ] or [Check(arguments, shlex.join(command))]
        for check in checks:
            check.lint()
        if not lint_only:
            for check in checks:
                chosen = tuple(drills) or check.site.spec.check.drills
                check.run_pools(chosen, at_once, folder, partial(_show_progress, check))
        print_report(console, checks)
        page = write_reports(
            folder, [result for check in checks for result in check.results], departures(checks)
        )
        console.print(f"\nReport: {page}", markup=False, highlight=False, soft_wrap=True)
    return max(status_of(check.stages) for check in checks)


def _show_progress(check: Check, step: CheckStep) -> None:
    outcome = "not run" if step.outcome == "skipped" else step.outcome
    print(f"[{check.version}] {step.name}: {outcome}", file=sys.stderr, flush=True)
