"""One drill on one pool: jobs meet the fault, it is healed, and the pool must recover."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from textwrap import shorten

from containers.errors import CommandFailed
from harness.check import jobs
from harness.check.baseline import patience
from harness.check.costs import Costs, History, attempts, hit_reconnect_bug
from harness.check.drills import Drill, health_check_period
from harness.check.findings import Finding, Step
from harness.check.refusal import false_clauses
from harness.jobs.holds import MAX_RELEASES, is_held
from harness.jobs.job import Job
from harness.jobs.queue import QueryFailed, ask
from harness.pool.pool import Pool
from harness.scenarios import FOLDER
from harness.scenarios.workloads import tell_to_finish
from harness.sites.site import Site
from harness.timeline import explain
from harness.timeline.vocabulary import ENDINGS, Event

NEW_JOBS = 2
TRY_COUNTS = ("JobRunCount", "NumHolds", "NumJobStarts", "NumJobMatches", "NumShadowStarts", "NumSystemHolds")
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
        self._victim = pool[drill.victim]
        self._jobs: list[Job] = []
        self._missing = self._endless_release = ""
        self._releases: Counter[Job] = Counter()

    def run(self) -> Step:
        pool, drill = self._pool, self._drill
        faults = drill.faults(pool, self._victim)
        if drill.meets != "new jobs":
            self._jobs = [pool.submit(None, **jobs.commands(pool, jobs.UNTIL_TOLD, self._victim))]
            self._jobs[0].expect_events(Event.EXECUTE, within=patience(self._site))
            jobs.unpin(pool, self._jobs)
        daemons = self._running_daemons()
        with ExitStack() as active:
            for fault in faults:
                active.enter_context(pool.inject(fault))
            if drill.meets == "new jobs":
                # Otherwise the verdict would depend on where in its period a health check happens to be.
                pool.watch(health_check_period(self._site, drill.victim))
                self._jobs = pool.submit_many(NEW_JOBS, None, **jobs.commands(pool, jobs.SHORT, self._victim))
                self._watch_attempts()
                self._endless_release = self._find_endless_release()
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

    def _find_endless_release(self) -> str:
        """The knob that would release a held job in the end, however often it had been tried."""
        config, access_point = self._site.config_of(self._site.access_point), self._pool["ap"]
        if config.matching("SYSTEM_MAX_RELEASES"):
            return ""
        for job in filter(_is_held, self._jobs):
            ad = ask(access_point, "condor_q", "-allusers", "-long", job.id).strip()
            worn = "\n".join([ad, "EnteredCurrentStatus = 0", *(f"{name} = 1000" for name in TRY_COUNTS)])
            for setting in config.matching(r"SYSTEM_PERIODIC_RELEASE(?!_NAMES)\w*"):
                if (
                    setting.value
                    and setting.parses
                    and not false_clauses(access_point, setting.value, worn, "")
                ):
                    return setting.name
        return ""

    def _is_done_with(self, job: Job) -> bool:
        """A hold asks for a person, who releases the job once the fault is mended, and soon gives up."""
        if not _is_held(job):
            return jobs.has_ended(job)
        if self._releases[job] == MAX_RELEASES:
            return True
        self._releases[job] += 1
        self._pool["ap"].run(["condor_release", job.id], self._pool.spec.submitter, check=False)
        return False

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
        if not (
            reached("its jobs had not ended", lambda: all([*map(self._is_done_with, self._jobs)]))
            and reached("a daemon was still down", lambda: daemons <= self._running_daemons())
            and reached(f"{self._victim} was not in the collector", self._victim_is_listed)
        ):
            return None
        self._jobs.append(
            fresh := pool.submit(None, **jobs.commands(pool, f"echo {jobs.RESULT}", self._victim))
        )
        if not reached(f"no new job had run on {self._victim}", lambda: jobs.has_ended(fresh)):
            return None
        return _seconds(healed, fresh.events[-1].time)

    def _running_daemons(self) -> set[str]:
        """The children of each master that a drill can hit. HAD may move a negotiator to another host."""
        kinds = self._site.one_of_each_kind(self._site.spec.hosts)
        listing = "ps -o comm= --ppid $(pgrep -d, -x condor_master)"
        return {
            name if name == "condor_negotiat" else f"{name} on {host}"
            for host in {self._victim.name, *kinds, *self._site.hosts_running("NEGOTIATOR")}
            for name in self._pool[host].run(listing, check=False).stdout.split()
            if name.startswith("condor_") and name != "condor_preen"
        }

    def _victim_is_listed(self) -> bool:
        with suppress(QueryFailed):
            return bool(self._pool.slots(f'Machine == "{self._victim.machine}"'))
        return False

    def _findings(self, costs: Costs) -> Iterator[Finding]:
        drill, known_bug = self._drill, any(map(hit_reconnect_bug, costs.histories))
        if known_bug:
            remedy = "None is needed in config. Jobs that use no file transfer are not hit."
            yield Finding("htcondor-bug", "reconnect", RECONNECT_BUG, remedy, severity="warning")
        if knob := self._endless_release:
            config = self._site.config_of(self._site.access_point)
            message = f"The job is held, but {knob} would release it again and again."
            remedy = "Bound it, as with && NumHolds < 5."
            yield Finding(
                drill.name, "attempts", message, remedy, config.place(config.setting(knob, "SCHEDD"))
            )
        if stuck := [job.id for job in self._jobs if self._releases[job] == MAX_RELEASES and _is_held(job)]:
            message = f"After healing and {MAX_RELEASES} releases, these jobs stay held: {', '.join(stuck)}."
            remedy = "Let a released job try again, or set held = 0 under [check.limits] to forbid holds."
            yield Finding(drill.name, "stays-held", message, remedy, severity="warning")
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


def _is_held(job: Job) -> bool:
    return is_held(job.events)


def _is_lost(job: Job) -> bool:
    if not jobs.has_ended(job):
        return False
    ending = [event for event in job.events if event.type in ENDINGS][-1]
    try:
        return ending.ad.get("ReturnValue") != 0 or jobs.RESULT not in job.stdout.split()
    except CommandFailed:  # There is no output file.
        return True


def _seconds(start: datetime, end: datetime) -> float:
    return max(0.0, (end - start).total_seconds())
