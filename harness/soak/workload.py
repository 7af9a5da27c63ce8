"""A steady stream of jobs and DAGs that record their own runs."""

import itertools
import secrets
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from containers.concurrency import in_parallel
from containers.condor.node import JOBS_FOLDER
from containers.errors import HarnessError, NothingToHit
from containers.node import SCRIPTS
from fault_injectors.contract import Fault, OneShotFault
from harness.invariants.facts import FinalState, JobLife, Run
from harness.invariants.recovery import schedd_answers
from harness.jobs.description import describe, with_usual
from harness.jobs.job import JobKey
from harness.jobs.submitter import SubmitFailed
from harness.pool.injection import Injection
from harness.pool.pool import Pool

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
    """It submits only while `run` lets time pass, and leaves other jobs alone."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._history, self._access_point = pool, pool.judge.history, pool.access_points[0]
        # It is in each job's first event, so the job is known even if the answer to its submission was lost.
        self._label = f"workload-{secrets.token_hex(4)}"
        self._lengths = itertools.cycle(JOB_SECONDS)
        self._dags: set[JobKey] = set()
        self._size = min(MAX_IN_QUEUE, 4 * len(pool.execute_nodes)) + 1  # And DAGMan.
        if not pool.execute_nodes:
            raise HarnessError("A workload needs an execute node, and this pool has none.")
        in_parallel(lambda node: node.run(["install", "-d", "-m", "1777", RECORDS]), pool.execute_nodes)
        self.runs: dict[JobKey, list[Run]] = {}
        """What the jobs have recorded. `finish` reads it."""

    def run(self, seconds: float) -> None:
        """Keep the queue filled for that many pool seconds. A broken invariant ends it early."""
        for _ in self._pool.monitor.poll(self._pool.monitor.limit(seconds), POLL_SECONDS):
            self._check_invariants()
            self._top_up()

    def inject(self, fault: Fault | OneShotFault) -> Injection:
        """Inject as the pool does, but wait for there to be something to hit, such as a shadow."""
        limit = self._pool.monitor.limit(TARGET_WAIT)
        while True:
            try:
                return self._pool.inject(fault)
            except NothingToHit:
                if not limit.left:
                    raise
            self.run(20)

    def finish(self, within: float = RECOVERY) -> None:
        """Heal all faults, wait for recovery, and check every invariant. Held jobs are released."""
        pool = self._pool
        amiss = pool.begin_recovery().wait(
            lambda: pool.monitor.limit(within), self._queued, self._check_invariants
        )
        jobs = {key.id: key for key, job in self._history.jobs.items() if self._is_labelled(job)}
        self.runs = self._read_runs(jobs)
        results = self._read_results()
        delivered = dict.fromkeys(self._dags, True)
        for key in jobs.values():
            delivered[key] = any((key.id, run.result) in results for run in self.runs.get(key, ()))
        pool.judge.expect_invariants(FinalState(runs=self.runs, delivered=delivered, unrecovered=amiss))
        if not any(run.result for runs in self.runs.values() for run in runs):
            raise HarnessError("No job of the workload ran to its end, so it proves nothing.")

    def _is_labelled(self, job: JobLife) -> bool:
        return bool(job.events) and self._label in job.events[0].text

    def _queued(self) -> list[JobKey]:
        return [
            key for key, job in self._history.unended.items() if key in self._dags or self._is_labelled(job)
        ]

    def _check_invariants(self) -> None:
        if self._history.violations(allowed=self._pool.spec.allow):
            self._pool.judge.expect_timeline_sound()

    def _top_up(self) -> None:
        queued = self._queued()
        lacks_dag, missing = self._dags.isdisjoint(queued), self._size - len(queued)
        # condor_submit would hang on a frozen schedd, and hold up the plan.
        is_schedd_hit = self._history.crashes.is_excused(self._access_point.name, "SCHEDD")
        if not (lacks_dag or missing > 0) or is_schedd_hit or not schedd_answers(self._access_point):
            return
        try:
            if lacks_dag:
                self._submit_dag()
            if missing > 0:
                self._pool.submit_many(missing, None, **self._commands())
        except SubmitFailed:
            if not self._pool.has_had_faults:
                raise

    def _commands(self) -> dict[str, object]:
        return {
            "executable": f"{SCRIPTS}/recording-job",
            "arguments": ["$(Cluster).$(Process)", next(self._lengths)],
            "job_lease_duration": LEASE,
            "submit_event_user_notes": self._label,
        }

    def _submit_dag(self) -> None:
        node = describe(with_usual(self._pool.spec.job.submit, self._commands()), 1)
        with TemporaryDirectory() as folder:
            for name, text in {**DIAMOND, "node.sub": node}.items():
                Path(folder, name).write_text(text, encoding="utf-8")
            self._dags.add(self._pool.submit_dag(Path(folder, "diamond.dag")).key)

    def _read_runs(self, jobs: dict[str, JobKey]) -> dict[JobKey, list[Run]]:
        """Each run has a file of its own, which several nodes show if they share /home."""
        records, runs = {}, defaultdict(list)
        for node in self._pool.execute_nodes:
            notes = node.run(["find", RECORDS, "-type", "f", "-exec", "cat", "{}", "+"]).stdout.splitlines()
            for run, rows in itertools.groupby(map(str.split, notes), key=lambda row: row[1]):
                records[run] = list(rows)
        for first, *later in records.values():
            job_id, _, host, began = first[:4]
            _, _, _, last_seen, *result = later[-1] if later else first
            if job_id in jobs:
                runs[jobs[job_id]].append(Run(host, float(began), float(last_seen), "".join(result)))
        return dict(runs)

    def _read_results(self) -> set[tuple[str, ...]]:
        """Read the job's id and the result from each output that has come back."""
        search = ["grep", "--recursive", "--no-filename", "--include=*.out", "^result ", JOBS_FOLDER]
        return {
            tuple(line.split()[1:])
            for line in self._access_point.run(search, check=False).stdout.splitlines()
        }
