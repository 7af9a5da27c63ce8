"""A steady stream of jobs and DAGs that record their own runs."""

import itertools
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from containers.concurrency import in_parallel, ticks
from containers.condor.node import JOBS_FOLDER
from containers.errors import HarnessError, NothingToHit
from containers.node import SCRIPTS
from fault_injectors.contract import Fault, OneShotFault
from harness.invariants import violations
from harness.invariants.history import History, JobKey, Run
from harness.invariants.inspection import expect_invariants
from harness.jobs.description import describe, with_usual
from harness.jobs.holds import MAX_RELEASES, is_held
from harness.jobs.submitter import ScheddUnreachable
from harness.pool.injection import Injection
from harness.pool.pool import Pool
from harness.pool.recovery import Recovery, schedd_answers

RECORDS = "/home/chaos-runs"
# In pool seconds.
JOB_SECONDS = (40, 90, 60, 120)
# Shorter than HTCondor's 2400, so that outages of a few minutes fall on both sides of it.
LEASE = 600
TARGET_WAIT = 300
RECOVERY = 3600

MAX_IN_QUEUE = 16
POLL_SECONDS = 0.3

DIAMOND = {
    "diamond.dag": "CONFIG dagman.conf\n"
    + "".join(f"JOB {name} node.sub\n" for name in "ABCD")
    + "PARENT A CHILD B C\nPARENT B C CHILD D\n",
    # By default DAGMan gives a node up when the schedd is away for a minute or so.
    "dagman.conf": "DAGMAN_MAX_SUBMIT_ATTEMPTS = 16\n",
}


class Workload:
    """It submits only while `run` lets time pass. `finish` holds the pool to every invariant."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._monitor, self._access_point = pool, pool.monitor, pool["ap"]
        self._lengths = itertools.cycle(JOB_SECONDS)
        self._dags: list[JobKey] = []
        self._releases: Counter[JobKey] = Counter()
        self._injections: list[Injection] = []
        self._size = min(MAX_IN_QUEUE, 4 * len(pool.execute_nodes)) + 1  # And DAGMan.
        if not pool.execute_nodes:
            raise HarnessError("A workload needs an execute node, and this pool has none.")
        in_parallel(lambda node: node.run(["install", "-d", "-m", "1777", RECORDS]), pool.execute_nodes)
        self.runs: dict[JobKey, list[Run]] = {}
        """What the jobs have recorded. `finish` reads it."""

    def run(self, seconds: float) -> None:
        """Keep the queue filled for that many pool seconds. A broken invariant ends it early."""
        for _ in ticks(self._monitor.limit(seconds, floor=0).left, POLL_SECONDS):
            self._monitor.sync_events()
            self._top_up(self._checked_history())

    def inject(self, fault: Fault | OneShotFault) -> Injection:
        """As `pool.inject`, but it waits for there to be something to hit, such as a shadow."""
        limit = self._monitor.limit(TARGET_WAIT, floor=0)
        while True:
            try:
                self._injections.append(self._pool.inject(fault))
                return self._injections[-1]
            except NothingToHit:
                if not limit.left:
                    raise
            self.run(20)

    def finish(self, within: float = RECOVERY) -> None:
        """Heal all faults, and let the queue drain. Held jobs are released, as their owner would."""
        allowed = set(self._pool.spec.allow)
        self._pool.heal_all()
        recovery = Recovery(self._pool, within, meanwhile=self._release_held)
        state = (
            recovery.await_empty_queue()
            if {"leftovers", "no-recovery"} <= allowed
            else recovery.final_state()
        )
        self.runs = self._read_runs()
        jobs = History(self._monitor.timeline).jobs
        ours = [job for job in jobs if job not in self._dags and job != recovery.fresh_job]
        results = self._read_results()
        delivered = {job: results.get(job.id, "") for job in ours}
        expect_invariants(
            self._monitor, allowed, replace(state, runs=self.runs, delivered=delivered, dags=self._dags)
        )
        if not any(run.result for runs in self.runs.values() for run in runs):
            raise HarnessError("No job of the workload ran to its end, so it proves nothing.")

    def _checked_history(self) -> History:
        history = History(self._monitor.timeline)
        if violations(history, self._pool.spec.allow):
            expect_invariants(self._monitor, self._pool.spec.allow)
        return history

    def _top_up(self, history: History) -> None:
        queued = history.unended
        lacks_dag, missing = not set(queued).intersection(self._dags), self._size - len(queued)
        if not (lacks_dag or missing > 0) or not self._can_submit():
            return
        try:
            if lacks_dag:
                self._submit_dag()
            if missing > 0:
                self._pool.submit_many(missing, None, **self._commands())
        except ScheddUnreachable:
            if not self._injections:
                raise

    def _can_submit(self) -> bool:
        """condor_submit would hang on a frozen schedd, and hold up the plan."""
        for injection in self._injections:
            fault = injection.fault
            if injection.is_active and isinstance(fault, Fault) and self._access_point in fault.endangers():
                return False
        return schedd_answers(self._access_point)

    def _commands(self) -> dict[str, object]:
        return {
            "executable": f"{SCRIPTS}/recording-job",
            "arguments": ["$(Cluster).$(Process)", next(self._lengths)],
            "job_lease_duration": LEASE,
        }

    def _submit_dag(self) -> None:
        node = describe(with_usual(self._pool.spec.job.submit, self._commands()), 1)
        with TemporaryDirectory() as folder:
            for name, text in {**DIAMOND, "node.sub": node}.items():
                Path(folder, name).write_text(text, encoding="utf-8")
            dag = self._pool.submit_dag(Path(folder, "diamond.dag"))
        self._dags.append(JobKey(self._access_point.name, dag.id))

    def _release_held(self) -> None:
        history = self._checked_history()
        for job in history.unended:
            if is_held(history.jobs[job]) and self._releases[job] < MAX_RELEASES:
                release = ["condor_release", job.id]
                self._releases[job] += self._access_point.succeeds(release, self._pool.spec.submitter)

    def _read_runs(self) -> dict[JobKey, list[Run]]:
        runs = defaultdict(list)
        for node in self._pool.execute_nodes:
            notes = node.run(["find", RECORDS, "-type", "f", "-exec", "cat", "{}", "+"]).stdout.splitlines()
            for (job, _), rows in itertools.groupby(map(str.split, notes), key=lambda row: row[:2]):
                beats = list(rows)
                run = Run(node.name, float(beats[0][2]), float(beats[-1][2]), "".join(beats[-1][3:]))
                runs[JobKey(self._access_point.name, job)].append(run)
        return dict(runs)

    def _read_results(self) -> dict[str, str]:
        search = ["grep", "--recursive", "--no-filename", "--include=*.out", "^result ", JOBS_FOLDER]
        rows = map(str.split, self._access_point.run(search, check=False).stdout.splitlines())
        return {job: result for _, job, result in (row for row in rows if len(row) == 3)}
