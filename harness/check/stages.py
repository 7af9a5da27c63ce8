"""Running the three stages on one version."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any

from containers.cgroups import why_no_cgroups
from containers.engine import engine_cores
from containers.errors import InvalidInput, StartFailed
from containers.images.build import ensure_image
from containers.images.catalog import htcondor_recipe
from harness.check.baseline import baseline, start_failure
from harness.check.drill_run import RECONNECT_BUG, DrillRun
from harness.check.drills import Drill, NotApplicable, drills_for
from harness.check.findings import CheckStep, Finding, with_accepted
from harness.check.lint import lint
from harness.errors import ExpectationFailed
from harness.evidence import Result
from harness.evidence.collection import scrubber_for
from harness.invariants.judge import InvariantViolated
from harness.pool.pool import Pool
from harness.runner.outcomes import Status, exit_status
from harness.runner.runner import Runner, ended_by, with_evidence
from harness.sites.site import Site
from harness.spec.pool import PoolSpec
from harness.spec.versions import version_label

# Several pools on a modest clock get as far as one on a fast clock, and bear far longer stalls.
DEFAULT_CLOCK = 30
POOLS_PER_CORE = 3
HOSTS_PER_CORE = 20
MAX_VIOLATIONS_SHOWN = 5


class Check:
    """One version's check, and its results as they come."""

    def __init__(self, arguments: Mapping[str, Any], rerun: str = "") -> None:
        self.no_cgroups_because = "" if "cgroups" in arguments else _try_cgroups(PoolSpec.parse(arguments))
        self._arguments = {"clock": DEFAULT_CLOCK, "cgroups": not self.no_cgroups_because, **arguments}
        self._rerun = rerun
        self.site = Site(PoolSpec.parse(self._arguments))
        self.stages: dict[str, list[CheckStep]] = {}
        self._with_evidence: dict[str, Result] = {}
        self._label = "+".join(self.site.spec.versions)

    @property
    def version(self) -> str:
        """What the programs report."""
        return version_label(config.version for config in self.site.configs.values()) or self._label

    @property
    def steps(self) -> list[CheckStep]:
        """The steps of all stages so far."""
        return [step for steps in self.stages.values() for step in steps]

    @property
    def results(self) -> list[Result]:
        """A result for each step."""
        return [
            self._with_evidence.get(step.name) or self._result(stage, step)
            for stage, steps in self.stages.items()
            for step in steps
        ]

    def lint(self) -> None:
        """Run stage 1."""
        findings = with_accepted(lint(self.site), self.site.spec.check.accept)
        self.stages["lint"] = [CheckStep("config", findings)]

    def run_pools(
        self,
        chosen: tuple[str, ...] | None,
        at_once: int | None,
        folder: Path,
        on_step: Callable[[CheckStep], None],
    ) -> None:
        """Run stages 2 and 3. Bundles go beneath `folder`."""
        if any(step.blocks for step in self.steps):
            self.stages["baseline"] = [CheckStep("pool starts", [], "lint found what stops it", "skipped")]
            return
        drills = drills_for(self.site, chosen)
        pools = engine_cores() * min(POOLS_PER_CORE, HOSTS_PER_CORE / len(self.site.spec.hosts))
        with Runner(at_once or max(1, int(pools))) as runner:
            self.stages["baseline"] = self._submit(runner, None, folder, on_step).result()
            if any(step.blocks for step in self.steps):
                self.stages["drills"] = [
                    CheckStep(d.name, [], "the baseline failed", "skipped") for d in drills
                ]
            else:
                runs = [self._submit(runner, drill, folder, on_step) for drill in drills]
                self.stages["drills"] = [step for run in runs for step in run.result()]

    def _submit(
        self, runner: Runner, drill: Drill | None, folder: Path, on_step: Callable[[CheckStep], None]
    ) -> Future[list[CheckStep]]:
        """Run a drill, or else the baseline, on an unused pool."""
        pool = Pool(**{**self._arguments, "outsider": not drill})
        steps: list[CheckStep] = []

        def body() -> None:
            # The steps that were finished are kept if a later one raises.
            steps.extend([DrillRun(drill, pool, self.site).run()] if drill else baseline(pool, self.site))

        def conclude(error: Exception | None) -> list[CheckStep]:
            if isinstance(error, InvariantViolated) and steps:
                step = next((step for step in steps if step.name == "daemons stay up"), steps[-1])
                step.findings += _broken_invariants(drill.name if drill else "baseline", step, error)
            elif error and drill:
                steps[:] = [cut_short(drill.name, error)]
            elif error:
                steps.append(cut_short("the rest" if steps else "pool starts", error))
            for step in steps:
                step.findings = with_accepted(step.findings, self.site.spec.check.accept)
                result = self._result("drills" if drill else "baseline", step)
                self._with_evidence[step.name] = with_evidence(pool, folder, result, error)
                scrub = scrubber_for([pool.monitor])
                step.findings = [
                    replace(finding, message=scrub(finding.message)) for finding in step.findings
                ]
                step.summary = scrub(step.summary)
                on_step(step)
            return steps

        return runner.submit(pool, body, conclude)

    def _result(self, stage: str, step: CheckStep) -> Result:
        told = [str(finding) for finding in step.findings]
        return Result(
            f"{stage}::{step.name}",
            self._label,
            step.outcome,
            "\n\n".join([step.summary, *told] if step.interruption else told),
            reported=self.version,
            figures=[step.gist] if step.gist and not step.interruption else [],
            rerun=f"{self._rerun} --drill {step.name}" if stage == "drills" else self._rerun,
        )


def _try_cgroups(spec: PoolSpec) -> str:
    return why_no_cgroups(ensure_image(htcondor_recipe(spec.versions[0])))


def status_of(stages: Mapping[str, list[CheckStep]]) -> Status:
    """Give one version's exit status. If drills were asked for, one of them must have run."""
    status = exit_status((step.outcome for steps in stages.values() for step in steps), all_must_run=True)
    if status is Status.OK and stages.get("drills"):
        return exit_status(step.outcome for step in stages["drills"])
    return status


def cut_short(name: str, error: Exception) -> CheckStep:
    """Give the step that did not run to its end because of this error."""
    # Once the baseline has started, a pool that does not is no verdict on the site.
    if name == "pool starts" and isinstance(error, StartFailed):
        return start_failure(error)
    if name == "pool starts" and isinstance(error, InvalidInput):
        raise error
    if isinstance(error, ExpectationFailed):
        # Its fault was never tried, so accepting this must not make it a pass.
        return CheckStep(
            name, [Finding(name, "start", str(error), "Correct what the logs name.", blocking=True)]
        )
    if isinstance(error, NotApplicable):
        return CheckStep(name, [], str(error), "skipped")
    result = ended_by(Result(name, "", "error"), error)
    return CheckStep(name, [], f"{result.message}\n{result.details}".strip(), result.outcome)


def _broken_invariants(rule: str, step: CheckStep, error: InvariantViolated) -> Iterator[Finding]:
    """Give a finding for each invariant, unless the step has said the same in its own words."""
    broken = dict.fromkeys(violation.invariant for violation in error.violations)
    if RECONNECT_BUG in step.findings:
        broken.pop("reconnect-storm", None)
    if any(finding.rule == "daemon-died" for finding in step.findings):
        broken.pop("daemon-crash", None)
    for name in broken:
        texts = [violation.text for violation in error.violations if violation.invariant == name]
        message = "\n".join([f"The pool broke the invariant {name}.", *texts[:MAX_VIOLATIONS_SHOWN]])
        yield Finding(
            rule, name, message, f"Correct what the logs name, or accept {rule}:{name} with a reason."
        )
