"""One soak on one version: run the plan, and after a violation shrink it and write it out."""

import math
import shlex
import sys
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from containers.concurrency import raise_together
from containers.engine import engine_cores
from containers.errors import InvalidInput, Unsupported
from harness.evidence import Result
from harness.evidence.folder import store
from harness.evidence.text import headline
from harness.invariants.judge import InvariantViolated
from harness.pool.pool import Pool
from harness.runner.runner import Runner, ended_by, with_evidence
from harness.soak.as_test import pytest_file
from harness.soak.draw import Targets, draw_plan
from harness.soak.plan import WARM_UP, Plan
from harness.soak.shrink import shrink
from harness.soak.trials import Progress, Trials, carry_out
from harness.spec.pool import PoolSpec, read_pool_file

# Modest, so that the trials of shrinking can run side by side.
DEFAULT_CLOCK = 30


@dataclass(frozen=True)
class Request:
    """The options of `soak`."""

    seed: int | None
    minutes: float
    shrink_minutes: float
    with_faults: bool
    plan_file: Path | None
    pool_file: Path | None
    clock: float | None
    allow: list[str]
    at_once: int | None


class Soak:
    """One soak on one version."""

    def __init__(self, request: Request, version: str) -> None:
        self._request, self._began = request, 0.0
        self._given_plan = Plan.read(request.plan_file) if request.plan_file else None
        described = read_pool_file(request.pool_file) if request.pool_file else {}
        usual: dict[str, Any] = {"timers": "production", "clock": DEFAULT_CLOCK}
        if not described:
            usual["execute"] = 2
        chosen: dict[str, Any] = {"htcondor": version, "clock": request.clock}
        if request.allow:
            chosen["allow"] = [*PoolSpec.parse(described).allow, *request.allow]
        self._overrides: dict[str, Any] = {
            name: value for name, value in usual.items() if name not in described
        }
        self._overrides |= {name: value for name, value in chosen.items() if value}
        self._arguments = described | self._overrides
        self._pool = Pool(**self._arguments)
        self._label = "+".join(self._pool.spec.versions)
        self._version = version
        if request.minutes * 60 * self._pool.spec.clock <= WARM_UP:
            raise InvalidInput(
                f"--minutes {request.minutes:g} would end within the {WARM_UP} pool seconds of warm-up."
            )

    def run(self, folder: Path) -> Result:
        """Run the plan, and leave the evidence, the plans and any test beneath `folder`."""
        pool, progress, plan = self._pool, Progress(), Plan()
        self._began = time.monotonic()

        def body() -> None:
            nonlocal plan
            plan = self._plan(pool)
            self._say(f"{self._name}, faults planned: {len(plan.steps)}")
            real_seconds = math.inf if self._given_plan else self._request.minutes * 60
            carry_out(plan, pool, progress, real_seconds, self._say)
            if self._given_plan:  # A step that the user asked for, and that cannot run here, is no pass.
                raise_together([reason for reason in progress.skipped if isinstance(reason, Unsupported)][:1])

        def conclude(error: Exception | None) -> tuple[Result, Exception | None]:
            if isinstance(error, InvalidInput):
                raise error
            return with_evidence(pool, folder, ended_by(self._result(progress), error), error), error

        with Runner() as runner:
            result, error = runner.submit(pool, body, conclude).result()
        if error:
            self._say(headline(result.message))
        place = result.bundle or folder / "plans" / f"{len(list(folder.glob('plans/*'))) + 1}"
        store(folder, {place / "plan.json": plan.as_json()})
        if isinstance(error, InvariantViolated):
            figures = self._shrink(Plan.of(progress.struck, plan.seconds), error, folder, place)
            result = replace(result, figures=[*result.figures, *figures])
        return replace(result, seconds=time.monotonic() - self._began)

    @property
    def _name(self) -> str:
        request = self._request
        return f"plan {request.plan_file.name}" if request.plan_file else f"seed {request.seed}"

    def _plan(self, pool: Pool) -> Plan:
        request = self._request
        seconds = int(request.minutes * 60 * pool.spec.clock)
        if self._given_plan:
            for step in self._given_plan.steps:
                step.build(pool)  # A mistyped node is refused before the first fault.
            return self._given_plan
        if not request.with_faults:
            return Plan(seconds=seconds)
        return draw_plan(request.seed or 0, Targets.of(pool), seconds)

    def _result(self, progress: Progress) -> Result:
        figures = [f"faults struck in {self._elapsed}: {len(progress.struck)}"]
        if progress.runs:
            figures.append(f"jobs recorded {progress.runs} runs")
        figures += [f"skipped: {reason}" for reason in progress.skipped]
        return Result(f"soak::{self._name}", self._label, "passed", figures=figures, rerun=self._command())

    def _shrink(self, plan: Plan, error: InvariantViolated, folder: Path, place: Path) -> list[str]:
        request, invariant = self._request, error.violations[0].invariant
        trials = Trials(self._arguments, invariant, request.at_once or engine_cores() + 1)
        figures = []
        if request.shrink_minutes:
            deadline = time.monotonic() + request.shrink_minutes * 60
            small = shrink(plan, partial(trials.first_to_fail, deadline=deadline))
            steps = "; ".join(map(str, small.steps)) or "no fault"
            figures.append(
                f"faults shrunk from {len(plan.steps)} to {len(small.steps)} after {self._elapsed}: {steps}"
            )
            self._say(figures[-1])
            verdicts, plan = trials.repeat(small), small
            figures.append(f"that plan broke {invariant} in {sum(verdicts)} of {len(verdicts)} runs")
            figures += [f"no verdict: {headline(words)}" for words in dict.fromkeys(trials.errors)]
        pinned = {"htcondor": self._arguments.get("htcondor") or self._label} if not request.pool_file else {}
        source = pytest_file(
            plan, invariant, pinned | self._overrides, request.pool_file and request.pool_file.absolute()
        )
        test = place / f"test_{invariant.replace('-', '_')}.py"
        store(folder, {test: source, place / "small-plan.json": plan.as_json()})
        return [*figures, f"as a test: {test}"]

    def _command(self) -> str:
        request = self._request
        options = [
            ("--plan", request.plan_file) if request.plan_file else ("--seed", str(request.seed)),
            ("--minutes", "" if request.plan_file else f"{request.minutes:g}"),
            ("--pool-file", request.pool_file),
            ("--htcondor", self._version),
            ("--clock", request.clock),
            *(("--allow", name) for name in request.allow),
        ]
        words = [str(word) for option in options if option[1] for word in option]
        if not request.with_faults:
            words.append("--no-faults")
        return shlex.join(["condor-chaos", "soak", *words])

    @property
    def _elapsed(self) -> str:
        return f"{time.monotonic() - self._began:.0f} s"

    def _say(self, news: object) -> None:
        print(f"[{self._label}, {self._elapsed}] {news}", file=sys.stderr, flush=True)
