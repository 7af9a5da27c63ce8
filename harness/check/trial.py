"""One drill on one pool: jobs meet the fault, it is healed, and the pool must recover."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from textwrap import shorten

from containers.errors import CommandFailed
from harness.check import jobs
from harness.check.baseline import patience
from harness.check.costs import Costs, History, attempts, hit_reconnect_bug
from harness.check.drills import Drill, health_check_period, victim_of
from harness.check.findings import Finding, Step
from harness.jobs.job import Job
from harness.jobs.queue import QueryFailed
from harness.pools.pool import Pool
from harness.record import explain
from harness.scenarios import FOLDER
from harness.scenarios.workloads import tell_to_finish
from harness.sites.site import Site
from harness.vocabulary import Event

NEW_JOBS = 2
NOISE = (Event.IMAGE_SIZE, Event.FILE_TRANSFER)
# Pool seconds for which a one-shot fault is left to work before the job may finish.
BRIEF = 60

RECONNECT_BUG = (
    "This is a known bug in HTCondor, not in your config: after a reconnect, the job's output transfer "
    "fails and the job runs again."
)


class Trial:
    def __init__(self, drill: Drill, pool: Pool, site: Site) -> None:
        self._drill, self._pool, self._site = drill, pool, site
        self._limits = site.spec.check.limits
        self._victim = pool[victim_of(site)]
        self._jobs: list[Job] = []
        self._missing = ""

    def run(self) -> Step:
        pool, drill = self._pool, self._drill
        faults = drill.faults(pool, self._victim)
        if drill.meets != "new jobs":
            self._jobs = [pool.submit(None, **jobs.commands(jobs.UNTIL_TOLD, self._victim))]
            self._jobs[0].expect_events(Event.EXECUTE, within=patience(self._site))
            jobs.unpin(pool, self._jobs)
        daemons = self._running_daemons()
        with ExitStack() as active:
            for fault in faults:
                active.enter_context(pool.inject(fault))
            if drill.meets == "new jobs":
                # Otherwise the verdict would depend on where in its period a health check happens to be.
                pool.watch(health_check_period(self._site))
                self._jobs = pool.submit_many(NEW_JOBS, None, **jobs.commands(jobs.SHORT, self._victim))
                self._watch_attempts()
            else:
                pool.watch(self._site.spec.check.outage if drill.meets == "an outage" else BRIEF)
        recovery = self._recover(daemons)
        costs = Costs(self._histories(), sum(map(_is_lost, self._jobs)), recovery)
        return Step(drill.name, list(self._findings(costs)), str(costs))

    def _histories(self) -> list[History]:
        return [[event.type for event in job.events] for job in self._jobs]

    def _watch_attempts(self) -> None:
        """Until the jobs have ended, have been tried too often, or have been left alone for a good while."""

        def tries() -> list[int]:
            return list(map(attempts, self._histories()))

        def ended() -> bool:
            return all(map(jobs.has_ended, self._jobs))

        seen = None
        while tries() != seen and max(seen := tries()) <= self._limits.attempts and not ended():
            self._pool.watch(patience(self._site), until=lambda: tries() != seen or ended())

    def _recover(self, daemons: set[str]) -> float | None:
        """Pool seconds until the jobs had ended, the daemons were back and a new job began on the victim."""
        pool, healed = self._pool, self._pool.timeline.now()

        def reached(what: str, condition: Callable[[], object]) -> bool:
            def look() -> bool:
                self._missing = "" if condition() else what
                return not self._missing

            pool.watch(max(0, self._limits.recovery - _seconds(healed, pool.timeline.now())), until=look)
            return not self._missing

        for node in pool.execute_nodes:
            tell_to_finish(node)
        if not reached("the schedd did not answer", lambda: pool["ap"].succeeds(["condor_q", "-totals"])):
            return None
        jobs.unpin(pool, self._jobs)
        # A hold is the site asking for a person, who would release the job once the fault is mended.
        pool["ap"].run(["condor_release", "-all"], jobs.submitter(pool), check=False)
        if not (
            reached("its jobs had not ended", lambda: all(map(jobs.has_ended, self._jobs)))
            and reached("a daemon was still down", lambda: daemons <= self._running_daemons())
            and reached(f"{self._victim} was not in the collector", self._victim_is_listed)
        ):
            return None
        self._jobs.append(fresh := pool.submit(None, **jobs.commands(f"echo {jobs.RESULT}", self._victim)))
        if not reached(f"no new job had run on {self._victim}", lambda: jobs.has_ended(fresh)):
            return None
        return _seconds(healed, fresh.events[-1].time)

    def _running_daemons(self) -> set[str]:
        """Those that the drill can have killed, by their program."""
        hosts = {
            self._victim.name,
            *(self._site.hosts_running(d)[0] for d in ("COLLECTOR", "NEGOTIATOR", "SCHEDD")),
        }
        listing = "ps -o comm= --ppid $(pgrep -d, -x condor_master)"
        return {
            f"{host} {name}"
            for host in hosts
            for name in self._pool[host].run(listing, check=False).stdout.split()
            if name != "condor_preen"
        }

    def _victim_is_listed(self) -> bool:
        with suppress(QueryFailed):
            return bool(self._pool.slots(f'Machine == "{self._victim.hostname}"'))
        return False

    def _findings(self, costs: Costs) -> Iterator[Finding]:
        drill, known_bug = self._drill, any(map(hit_reconnect_bug, costs.histories))
        if known_bug:
            remedy = "None is needed in config. Jobs that use no file transfer are not hit."
            yield Finding("htcondor-bug", "reconnect", RECONNECT_BUG, remedy, severity="warning")
        for limit, message in costs.breaches(self._limits):
            if known_bug and limit == "reruns" and costs.reruns - 1 <= (self._limits.reruns or 0):
                continue
            remedy = f"Set another limit under [check.limits], or accept {drill.name}:{limit} with a reason."
            if limit == "recovery":
                message += f" By then {self._missing}."
                if len(self._pool.execute_nodes) == 1:
                    remedy += (
                        " If your jobs avoid a node that failed them, give the site a second: count = 2."
                    )
            elif drill.mitigation and limit in ("lost", "attempts"):
                remedy = f"Add this tested config: {FOLDER / 'mitigations' / drill.mitigation}.conf"
            worst = max(self._jobs, key=lambda job: (_is_lost(job), not jobs.has_ended(job), len(job.events)))
            logged = " ".join(f"{event.type:03d}" for event in worst.events if event.type not in NOISE)
            story = f"Job {worst.id} logged {shorten(logged, 100, placeholder=' ...')}"
            with suppress(QueryFailed):
                story += f"\n{explain.job_state(worst.ad)}"
            yield Finding(drill.name, limit, f"{message}\n{story}", remedy)


def _is_lost(job: Job) -> bool:
    if not jobs.has_ended(job):
        return False
    ending = [event for event in job.events if event.type in (Event.JOB_TERMINATED, Event.JOB_ABORTED)][-1]
    try:
        return ending.ad.get("ReturnValue") != 0 or jobs.RESULT not in job.stdout.split()
    except CommandFailed:  # There is no output file.
        return True


def _seconds(start: datetime, end: datetime) -> float:
    return max(0.0, (end - start).total_seconds())
