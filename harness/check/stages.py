"""Running the three stages on one version."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from containers.concurrency import attempt, in_parallel, raise_together
from containers.engine import engine_cores
from containers.errors import HarnessError, InvalidInput, StartFailed, Unsupported
from harness.bugs.verdict import version_label
from harness.check.baseline import baseline, start_failure
from harness.check.drills import Drill, NotApplicable, drills_for
from harness.check.findings import Finding, Step, with_accepted
from harness.check.lint import lint
from harness.check.trial import Trial
from harness.errors import ExpectationFailed
from harness.evidence import Result, collect, outline
from harness.pool.pool import Pool
from harness.sites.site import Site
from harness.spec.pool import PoolSpec

# Several pools on a modest clock get as far as one on a fast clock, and bear far longer stalls.
DEFAULT_CLOCK = 30
POOLS_PER_CORE = 3
HOSTS_PER_CORE = 20


class Check:
    """One version's check, and its results as they come."""

    def __init__(self, arguments: Mapping[str, Any], rerun: str = "") -> None:
        self._arguments = {"clock": DEFAULT_CLOCK, **arguments}
        self._rerun = rerun
        self.site = Site(PoolSpec.parse(self._arguments))
        self.stages: dict[str, list[Step]] = {}
        self._evidence: dict[str, Result] = {}
        self._pools: list[Pool] = []
        self._ending = False
        self._starting = threading.Semaphore(engine_cores())

    @property
    def version(self) -> str:
        """What the programs report."""
        reported = [config.version for config in self.site.configs.values() if config.version]
        return version_label(reported) or self._label

    @property
    def steps(self) -> list[Step]:
        return [step for steps in self.stages.values() for step in steps]

    @property
    def results(self) -> list[Result]:
        return [
            self._evidence.get(step.name) or self._result(stage, step)
            for stage, steps in self.stages.items()
            for step in steps
        ]

    def lint(self) -> None:
        self.stages["lint"] = [Step("config", with_accepted(lint(self.site), self.site.spec.check.accept))]

    def run_pools(
        self,
        chosen: tuple[str, ...] | None,
        at_once: int | None,
        folder: Path,
        on_step: Callable[[Step], None],
    ) -> None:
        """Stages 2 and 3. Bundles go beneath `folder`."""
        if any(step.blocks for step in self.steps):
            self.stages["baseline"] = [Step("pool starts", [], "lint found what stops it", "not run")]
            return
        drills = drills_for(self.site, chosen)
        lanes = engine_cores() * min(POOLS_PER_CORE, HOSTS_PER_CORE / len(self.site.spec.hosts))
        executor = ThreadPoolExecutor(at_once or max(1, int(lanes)))

        def run(drill: Drill | None) -> list[Step]:
            steps = self._on_pool(drill, folder)
            for step in [] if self._ending else steps:
                on_step(step)
            return steps

        try:
            self.stages["baseline"] = run(None)
            if any(step.blocks for step in self.steps):
                self.stages["drills"] = [Step(d.name, [], "the baseline failed", "not run") for d in drills]
            else:
                self.stages["drills"] = [step for steps in executor.map(run, drills) for step in steps]
        finally:
            self._ending = True
            executor.shutdown(wait=False, cancel_futures=True)
            raise_together(in_parallel(lambda pool: attempt(pool.remove), self._pools))

    def _on_pool(self, drill: Drill | None, folder: Path) -> list[Step]:
        """A drill or the baseline, on an unused pool."""
        pool = Pool(**{**self._arguments, "outsider": not drill})
        self._pools.append(pool)
        error: Exception | None = None
        steps: list[Step] = []
        try:
            try:
                with self._starting:
                    pool.start()
                # The steps that were finished are kept if a later one raises.
                steps.extend([Trial(drill, pool, self.site).run()] if drill else baseline(pool, self.site))
                pool.heal_all()
            except (HarnessError, Unsupported, NotApplicable, ExpectationFailed) as raised:
                name = drill.name if drill else "the rest" if steps else "pool starts"
                steps = [*(() if drill else steps), cut_short(name, error := raised)]
            for step in steps:
                step.findings = with_accepted(step.findings, self.site.spec.check.accept)
                result = self._result("drills" if drill else "baseline", step)
                keeps_bundle = result.went_wrong and not self._ending
                self._evidence[step.name] = (
                    collect(pool, folder, result, error) if keeps_bundle else outline(pool, result)
                )
            return steps
        finally:
            pool.remove()

    @property
    def _label(self) -> str:
        return "+".join(self.site.spec.versions)

    def _result(self, stage: str, step: Step) -> Result:
        told = [step.summary] * bool(step.interruption) + [str(finding) for finding in step.findings]
        return Result(
            f"{stage}::{step.name}",
            self._label,
            "skipped" if step.outcome == "not run" else step.outcome,
            "\n\n".join(told),
            reported=self.version,
            figures=[step.gist] if step.gist and not step.interruption else [],
            rerun=self._rerun + (f" --drill {step.name}" if stage == "drills" else ""),
        )


def cut_short(name: str, error: Exception) -> Step:
    # Once the baseline has started, a pool that does not is no verdict on the site.
    if name == "pool starts" and isinstance(error, StartFailed):
        return start_failure(error)
    if name == "pool starts" and isinstance(error, InvalidInput):
        raise error
    if isinstance(error, ExpectationFailed):
        # Its fault was never tried, so accepting this must not make it a pass.
        return Step(name, [Finding(name, "start", str(error), "Correct what the logs name.", blocking=True)])
    if isinstance(error, NotApplicable):
        return Step(name, [], str(error), "not run")
    return Step(name, [], str(error), "unsupported" if isinstance(error, Unsupported) else "error")
