"""One drill on one pool: jobs meet the fault, it is healed, and the pool must recover."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from textwrap import shorten

from containers.errors import CommandFailed
from harness.check.baseline import patience
from harness.check.costs import Costs, hit_reconnect_bug
from harness.check.drills import Drill, health_check_period
from harness.check.findings import CheckStep, Finding
from harness.invariants.facts import FinalState, JobLife, Violation
from harness.invariants.jobs import lost
from harness.jobs.expressions import false_clauses
from harness.jobs.job import Job, JobKey
from harness.jobs.own_jobs import GO, pinned, tell_to_finish
from harness.jobs.queue import QueryFailed, ask
from harness.pool.pool import Pool
from harness.sites.mitigations import mitigation_file
from harness.sites.site import Site
from harness.timeline import explain
from harness.timeline.vocabulary import Event

NEW_JOBS = 2
RESULT = "finished"
TRY_COUNTS = ("JobRunCount", "NumHolds", "NumJobStarts", "NumJobMatches", "NumShadowStarts", "NumSystemHolds")
NOISE = (Event.IMAGE_SIZE, Event.FILE_TRANSFER)
# Pool seconds for which a one-shot fault is left to work before the job may finish.
BRIEF = 60

RECONNECT_BUG = Finding(
    "htcondor-bug",
    "reconnect",
    "This is a known bug in HTCondor, not in your config: after a reconnect, the job's output transfer "
    "fails and the job runs again.",
    "None is needed in config. Jobs that use no file transfer are not hit.",
    severity="warning",
)


class DrillRun:
    """Judges a drill by the site's limits. The invariants are left to the runner, as for any pool."""

    def __init__(self, drill: Drill, pool: Pool, site: Site) -> None:
        self._drill, self._pool, self._site = drill, pool, site
        self._limits = site.spec.check.limits
        self._jobs: list[Job] = []
        self._unpinned: set[Job] = set()

    def run(self) -> CheckStep:
        """Give the drill's step of the report."""
        pool, step = self._pool, CheckStep(self._drill.name)
        step.findings += self._meet_fault()
        healed, limit = pool.monitor.timeline.now(), pool.monitor.limit(self._limits.recovery)
        recovery = pool.begin_recovery()
        for node in pool.execute_nodes:
            tell_to_finish(node)
        amiss = recovery.wait(
            # What follows the new jobs only confirms the recovery, and does not count against its limit.
            lambda: pool.monitor.limit(self._limits.recovery) if recovery.recovered_at else limit,
            lambda: [job.key for job in self._jobs],
            self._unpin,
        )
        delivered = {job.key: _has_result(job) for job in self._jobs if self._life(job).succeeded}
        state = FinalState(delivered={job.key: delivered.get(job.key, False) for job in self._jobs})
        seconds = None
        if recovery.recovered_at and not amiss:
            seconds = max(0.0, (recovery.recovered_at - healed).total_seconds())
        lost_jobs = [violation.job for violation in lost(pool.judge.history.jobs, state)]
        costs = Costs(self._lives(), len(lost_jobs), seconds)
        if any(map(hit_reconnect_bug, costs.jobs)):
            step.findings.append(RECONNECT_BUG)
        step.findings += [*self._breaches(costs, lost_jobs), *self._unrecovered(amiss, recovery.stuck)]
        step.summary = str(costs)
        return step

    def _meet_fault(self) -> list[Finding]:
        pool, drill, victim = self._pool, self._drill, self._pool[self._drill.victim]
        faults = drill.faults(pool, victim)

        def submit(count: int, script: str) -> list[Job]:
            commands = pinned(f"{script}; echo {RESULT}", victim.machine, victim.plan.job_commands)
            return pool.submit_many(count, None, **commands)

        if drill.meets != "new jobs":
            self._jobs = submit(1, f"until [ -e {GO} ]; do sleep 5; done")
            self._jobs[0].expect_events(Event.EXECUTE, within=patience(self._site))
            self._unpin()
        with ExitStack() as active:
            for fault in faults:
                active.enter_context(pool.inject(fault))
            if drill.meets != "new jobs":
                pool.watch(self._site.spec.check.outage if drill.meets == "an outage" else BRIEF)
                return []
            # Otherwise the verdict would depend on where in its period a health check happens to be.
            pool.watch(health_check_period(self._site, drill.victim))
            self._jobs = submit(NEW_JOBS, "sleep 10")
            self._watch_attempts()
            return list(self._endless_release())

    def _life(self, job: Job) -> JobLife:
        self._pool.judge.history.catch_up()
        return self._pool.judge.history.jobs[job.key]

    def _lives(self) -> list[JobLife]:
        return list(map(self._life, self._jobs))

    def _unpin(self) -> None:
        """Let the jobs run anywhere from now on."""
        for job in set(self._jobs) - self._unpinned:
            edit = ["condor_qedit", job.id, "ChaosNode", "undefined"]
            if self._life(job).ending or self._pool.access_points[0].succeeds(
                edit, self._pool.spec.submitter
            ):
                self._unpinned.add(job)

    def _watch_attempts(self) -> None:
        """Wait until the jobs have ended, have been tried too often, or have been left alone for long."""

        def attempts() -> list[int]:
            return [job.attempts for job in self._lives()]

        def have_ended() -> bool:
            return all(job.ending for job in self._lives())

        seen = None
        while attempts() != seen and max(seen := attempts()) <= self._limits.attempts and not have_ended():
            self._pool.watch(patience(self._site), until=lambda: attempts() != seen or have_ended())

    def _endless_release(self) -> Iterator[Finding]:
        """Find a knob that would release a held job in the end, however often it had been tried."""
        config, access_point = self._site.config_of(self._site.access_point), self._pool.access_points[0]
        held = [job for job in self._jobs if self._life(job).is_held]
        if not held or config.matching("SYSTEM_MAX_RELEASES"):
            return
        ad = ask(access_point, "condor_q", "-allusers", "-long", held[0].id).strip()
        ad_after_many_retries = "\n".join(
            [ad, "EnteredCurrentStatus = 0", *(f"{n} = 1000" for n in TRY_COUNTS)]
        )
        for setting in config.matching(r"SYSTEM_PERIODIC_RELEASE(?!_NAMES)\w*"):
            is_usable = setting.value and setting.parses
            if is_usable and not false_clauses(access_point, setting.value, ad_after_many_retries, ""):
                message = f"The job is held, but {setting.name} would release it again and again."
                remedy = "Bound it, as with && NumHolds < 5."
                yield Finding(self._drill.name, "attempts", message, remedy, config.place(setting))
                return

    def _breaches(self, costs: Costs, lost_jobs: list[JobKey | None]) -> Iterator[Finding]:
        for limit, message in costs.breaches(self._limits):
            remedy = self._accepting(limit)
            if self._drill.mitigation and limit in ("lost", "attempts"):
                remedy = f"Add this tested config: {mitigation_file(self._drill.mitigation)}"
            worst = max(self._jobs, key=lambda job: (job.key in lost_jobs, len(job.events)))
            yield Finding(self._drill.name, limit, f"{message}\n{_story(worst)}", remedy)

    def _unrecovered(self, amiss: list[Violation], stuck: list[JobKey]) -> Iterator[Finding]:
        amiss = [violation for violation in amiss if violation.invariant not in self._pool.spec.allow]
        if held := [violation for violation in amiss if violation.job in stuck]:
            remedy = f"Let a released job try again, or accept {self._drill.name}:stays-held with a reason."
            yield Finding(self._drill.name, "stays-held", self._described(held), remedy)
        if rest := [violation for violation in amiss if violation.job not in stuck]:
            remedy = self._accepting("recovery")
            if len(self._pool.execute_nodes) == 1:
                remedy += " If your jobs avoid a node that failed them, give the site a second: count = 2."
            message = f"The pool had not recovered {self._limits.recovery} s after the fault was healed."
            yield Finding(self._drill.name, "recovery", f"{message}\n{self._described(rest)}", remedy)

    def _described(self, amiss: list[Violation]) -> str:
        stories = [_story(job) for job in self._jobs if job.key == amiss[0].job]
        return "\n".join([*(violation.text for violation in amiss), *stories])

    def _accepting(self, limit: str) -> str:
        return f"Set another limit under [check.limits], or accept {self._drill.name}:{limit} with a reason."


def _has_result(job: Job) -> bool:
    with suppress(CommandFailed):  # There is no output file.
        return RESULT in job.stdout.split()
    return False


def _story(job: Job) -> str:
    logged = " ".join(f"{event.type:03d}" for event in job.events if event.type not in NOISE)
    story = f"Job {job.id} logged {shorten(logged, 100, placeholder=' ...')}"
    with suppress(QueryFailed):
        story += f"\n{explain.job_state(job.ad)}"
    return story
