"""`condor-chaos soak`."""

import secrets
from dataclasses import replace
from pathlib import Path

from containers.engine import engine
from containers.errors import InvalidInput
from harness.evidence import open_folder, write_reports
from harness.evidence.terminal import open_console, print_summary
from harness.runner.outcomes import Status, exit_status
from harness.soak.search import Request, Soak


def run_soak(request: Request, versions: list[str], report_folder: Path | None) -> Status:
    """Soak each version in turn, with the same plan."""
    if request.plan_file and (request.seed is not None or not request.with_faults):
        raise InvalidInput("--plan names the faults, so it goes with neither --seed nor --no-faults.")
    if request.seed is None:
        request = replace(request, seed=secrets.randbelow(10**6))
    soaks = [Soak(request, version) for version in dict.fromkeys(versions) or [""]]
    engine()  # One message, rather than one for each version.
    with open_folder(report_folder) as folder, open_console() as console:
        results = [each.run(folder) for each in soaks]
        print_summary(console, results, write_reports(folder, results))
    return exit_status((result.outcome for result in results), all_must_run=True)
