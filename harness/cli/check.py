"""`condor-chaos check`."""

import sys
from pathlib import Path

from containers.errors import InvalidInput
from harness.check.findings import Step
from harness.check.report import gist, print_report
from harness.check.stages import Check
from harness.cli.status import Status
from harness.pools.spec import read_pool_file


def check_site(
    pool_file: Path, versions: list[str], lint_only: bool, drills: list[str], at_once: int | None
) -> Status:
    if not pool_file.exists():
        raise InvalidInput(
            f"There is no {pool_file}. `condor-chaos check --init DIR` writes one from your config."
        )
    if pool_file.is_dir():
        return check_site(pool_file / "pool.toml", versions, lint_only, drills, at_once)
    arguments = read_pool_file(pool_file)
    if not arguments.get("node"):
        raise InvalidInput(f"{pool_file} describes no site: check needs a [node.NAME] for each kind of host.")
    variants = [{**arguments, "htcondor": version} for version in dict.fromkeys(versions)] or [arguments]
    checks = [Check(variant, _show_progress) for variant in variants]
    for check in checks:
        check.lint()
    for check in [] if lint_only else checks:
        check.run_pools(tuple(drills) or check.site.spec.check.drills, at_once)
    print_report(checks)
    return _status(checks)


def _show_progress(check: Check, step: Step) -> None:
    if "lint" in check.stages:  # Lint alone is too quick to need any.
        print(
            f"[{check.version}] {step.name}: {step.outcome}. {gist(step)}".strip(),
            file=sys.stderr,
            flush=True,
        )


def _status(checks: list[Check]) -> Status:
    outcomes = {step.outcome for check in checks for step in check.steps}
    no_baseline = any(
        s.outcome == "unsupported" for check in checks for s in check.stages.get("baseline", ())
    )
    if "error" in outcomes or no_baseline:
        return Status.HARNESS_FAILED
    return Status.POOL_MISBEHAVED if "failed" in outcomes else Status.OK
