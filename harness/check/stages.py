"""Running the three stages on one version."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from containers.engine import engine_cores
from containers.errors import HarnessError, InvalidInput, StartFailed, Unsupported
from harness.check.baseline import baseline, start_failure
from harness.check.drills import Drill, drills_for
from harness.check.findings import Finding, Step, with_accepted
from harness.check.lint import lint
from harness.check.trial import Trial
from harness.errors import ExpectationFailed
from harness.pools.pool import Pool
from harness.pools.spec import PoolSpec
from harness.sites.site import Site

# Several pools on a modest clock get as far as one on a fast clock, and bear far longer stalls.
DEFAULT_CLOCK = 30
POOLS_PER_CORE = 3
HOSTS_PER_CORE = 20


@dataclass
class Check:
    """One version's check, and its results as they come."""

    arguments: Mapping[str, Any]
    on_step: Callable[["Check", Step], None] = lambda *_: None
    stages: dict[str, list[Step]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.site = Site(PoolSpec.parse({"clock": DEFAULT_CLOCK, **self.arguments}))
        self._pools: list[Pool] = []
        self._ending = False
        self._starting = threading.Semaphore(engine_cores())

    @property
    def version(self) -> str:
        """What the programs report."""
        return "+".join(sorted({config.version for config in self.site.configs.values()}))

    @property
    def steps(self) -> list[Step]:
        return [step for steps in self.stages.values() for step in steps]

    def lint(self) -> None:
        self.stages["lint"] = [self._done(Step("config", lint(self.site)))]

    def run_pools(self, chosen: tuple[str, ...] | None, at_once: int | None) -> None:
        if any(step.blocks for step in self.steps):
            self.stages["baseline"] = [Step("pool starts", [], "lint found what stops it", "not run")]
            return
        drills = drills_for(self.site, chosen)
        lanes = min(
            POOLS_PER_CORE * engine_cores(), HOSTS_PER_CORE * engine_cores() // len(self.site.spec.hosts)
        )
        try:
            self.stages["baseline"] = list(self._on_pool("baseline", lambda pool: baseline(pool, self.site)))
            if any(step.blocks for step in self.steps):
                self.stages["drills"] = [Step(d.name, [], "the baseline failed", "not run") for d in drills]
                return
            executor = ThreadPoolExecutor(at_once or max(1, lanes))
            try:
                self.stages["drills"] = list(executor.map(self._drill, drills))
            finally:
                executor.shutdown(wait=False, cancel_futures=True)
        finally:
            self._ending = True
            for pool in self._pools:
                pool.remove()

    def _drill(self, drill: Drill) -> Step:
        *_, last = self._on_pool(drill.name, lambda pool: [Trial(drill, pool, self.site).run()])
        return last

    def _on_pool(self, name: str, work: Callable[[Pool], Iterable[Step]]) -> Iterator[Step]:
        """The work's steps, once the pool has confirmed that they can be trusted."""
        pool = Pool(**{"clock": DEFAULT_CLOCK, **self.arguments, "outsider": name == "baseline"})
        self._pools.append(pool)
        try:
            with self._starting:
                pool.start()
            steps = list(work(pool))
            pool.confirm_verdict(None)
        except StartFailed as error:
            steps = [start_failure(error) if name == "baseline" else Step(name, [], str(error), "error")]
        except ExpectationFailed as error:
            steps = [Step(name, [Finding(name, "start", str(error), "Correct what the logs name.")])]
        except Unsupported as error:
            steps = [Step(name, [], str(error), "unsupported")]
        except HarnessError as error:
            if isinstance(error, InvalidInput) and name == "baseline":
                raise
            steps = [Step(name, [], str(error), "error")]
        finally:
            pool.remove()
        return map(self._done, steps)

    def _done(self, step: Step) -> Step:
        step.findings = with_accepted(step.findings, self.site.spec.check.accept)
        if not self._ending:
            self.on_step(self, step)
        return step
