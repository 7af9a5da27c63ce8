"""The one meaning of recovered: giving a healed pool its time, and seeing what is still amiss."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime

from containers.concurrency import in_parallel
from containers.condor.node import CondorNode
from containers.errors import CommandFailed, InvalidInput
from harness.invariants.facts import Violation
from harness.invariants.healthy import HealthyPool, listed_by
from harness.invariants.history import History
from harness.jobs.expressions import attribute_names, references, refusal
from harness.jobs.job import Job, JobKey
from harness.jobs.queue import QueryFailed, ask
from harness.timeline.limits import TimeLimit
from harness.timeline.monitor import Monitor
from harness.timeline.vocabulary import Event

# Real seconds. Eager queries would take the processor from a pool on a fast clock.
POLL_SECONDS = 0.5
# Real seconds. These queries are repeated, so a daemon that hangs must not use up the time.
QUERY_TIMEOUT = 5
# A hold asks for a person, who releases the job once the fault is mended, and soon gives up.
MAX_RELEASES = 3
MAX_SLOTS_TRIED = 32

Amiss = Iterator[Violation]


class Recovery:
    """A healed pool on its way back. `start_job` submits a new job that runs on the given node only."""

    def __init__(
        self,
        monitor: Monitor,
        history: History,
        healthy: HealthyPool,
        start_job: Callable[[CondorNode], Job],
    ) -> None:
        self._monitor, self._history, self._healthy, self._start_job = monitor, history, healthy, start_job
        self._nodes = {name: node for name, node in monitor.nodes.items() if isinstance(node, CondorNode)}
        self._releases: Counter[JobKey] = Counter()
        self._new_jobs: dict[CondorNode, Job] = {}
        self._began = 0
        self.stuck: list[JobKey] = []
        """The jobs that are held again after every release."""
        self.recovered_at: datetime | None = None
        """When the last of the new jobs ended."""

    def wait(
        self,
        limit: Callable[[], TimeLimit],
        jobs: Callable[[], Iterable[JobKey]] | None = None,
        meanwhile: Callable[[], object] = lambda: None,
    ) -> list[Violation]:
        """Go through the stages, each within a `limit()`, and give what the first to fail has found.

        By default every job must end. A caller who names the `jobs` owns them, so held ones are released.
        """

        def unfinished_jobs() -> Amiss:
            meanwhile()
            return self._unfinished(jobs() if jobs else self._history.unended, may_release=bool(jobs))

        def until_sound(*stages: Callable[[], Amiss]) -> list[Violation]:
            return next(filter(None, (self._until_sound(limit(), stage) for stage in stages)), [])

        amiss = until_sound(self._silent_schedds, unfinished_jobs)
        # A site may accept that jobs stay held, which must not hide what else is amiss.
        if any(violation.job not in self.stuck for violation in amiss):
            return amiss
        if absent := until_sound(self._absent_daemons, self._unlisted_daemons, self._silent_schedds):
            return amiss + absent
        self._start_new_jobs()
        if idle := until_sound(self._idle_nodes):
            return amiss + idle
        endings = (self._history.jobs[job.key].ending for job in self._new_jobs.values())
        self.recovered_at = max((end.time for end in endings if end), default=self._monitor.timeline.now())
        return amiss + until_sound(self._unlisted_daemons, self._leftovers)

    def _until_sound(self, limit: TimeLimit, find_amiss: Callable[[], Amiss]) -> list[Violation]:
        for _ in self._monitor.poll(limit, POLL_SECONDS):
            self._history.catch_up()
            amiss = list(find_amiss())
            if all(violation.job in self.stuck for violation in amiss):  # There is no more to wait for.
                break
        return amiss

    def _running(self, daemon: str) -> list[CondorNode]:
        return [node for node in self._nodes.values() if daemon in node.daemons]

    def _silent_schedds(self) -> Amiss:
        for node in self._running("SCHEDD"):
            if not schedd_answers(node):
                yield _unrecovered(f"the schedd on {node} does not answer")

    def _unfinished(self, jobs: Iterable[JobKey], may_release: bool) -> Amiss:
        unended = [self._history.jobs[key] for key in jobs if not self._history.jobs[key].ending]
        for job in unended:
            if may_release and job.is_held and job.key not in self.stuck:
                if self._releases[job.key] == MAX_RELEASES:
                    self.stuck.append(job.key)
                elif self._release(job.key):
                    self._releases[job.key] += 1
            fate = f"is held again after {MAX_RELEASES} releases" if job.key in self.stuck else "did not end"
            yield Violation("no-recovery", f"{job.key} {fate}, although the faults are healed.", job.key)

    def _release(self, job: JobKey) -> bool:
        node = self._nodes[job.access_point]
        with suppress(QueryFailed, InvalidInput):  # The job may have left the queue just now.
            owner = ask(node, "condor_q", "-allusers", job.id, "-af", "Owner").strip()
            return node.succeeds(["condor_release", job.id], owner)
        return False

    def _absent_daemons(self) -> Amiss:
        self._monitor.mark()
        running = {name: set(daemons.values()) for name, daemons in self._monitor.running.items()}
        for name, node in self._nodes.items():
            expected = self._healthy.daemons[name] & {*node.daemons, "MASTER", "SHARED_PORT"}
            if "HAD" in node.daemons and any("NEGOTIATOR" in own for own in running.values()):
                expected.discard("NEGOTIATOR")  # It may have moved to another manager.
            for daemon in sorted(expected - running[name]):
                yield _unrecovered(f"the {daemon} on {name} is not running")
            if node.succeeds(["pgrep", "--runstates", "T", "^condor_"]):
                yield _unrecovered(f"a daemon on {name} is stopped")

    def _unlisted_daemons(self) -> Amiss:
        """After the new jobs an old ad will not do, since a collector keeps one for 15 minutes."""
        for manager, before in self._healthy.listed.items():
            try:
                last_heard = listed_by(manager)
            except QueryFailed:
                yield _unrecovered(f"the collector on {manager} does not answer")
                continue
            for kind, daemon in (("Scheduler", "SCHEDD"), ("Machine", "STARTD")):
                for node in self._running(daemon):
                    ad = (kind, node.machine.lower())
                    if ad in before and last_heard.get(ad, -1) < self._began:
                        yield _unrecovered(
                            f"the collector on {manager} has not heard from the {daemon} on {node}"
                        )

    def _start_new_jobs(self) -> None:
        self._began = int(next(iter(self._healthy.listed)).run(["date", "+%s"]).stdout)
        self._healthy.note_slots()
        nodes = self._running("STARTD")
        self._new_jobs = {node: self._start_job(node) for node in nodes}
        unable = [
            node for node, could in zip(nodes, in_parallel(self._could_run, nodes), strict=True) if not could
        ]
        if unable != nodes:  # With no new job at all, nothing would show that the pool works.
            for node in unable:
                job = self._new_jobs.pop(node)
                self._nodes[job.key.access_point].run(["condor_rm", job.id], job.ad["Owner"])

    def _could_run(self, node: CondorNode) -> bool:
        """A node is let off only if its policy has refused such a job all along."""
        job = self._new_jobs[node]
        job_ad = ask(self._nodes[job.key.access_point], "condor_q", "-allusers", "-long", job.id).strip()
        slots = self._healthy.slots_of(node)
        if not job_ad or not slots:
            return True
        starts = (life.latest(Event.EXECUTE) for life in self._history.jobs.values())
        has_run_one = any(start and start.machine == node.machine.lower() for start in starts)
        for slot in dict.fromkeys([*slots[-MAX_SLOTS_TRIED:], *slots[:MAX_SLOTS_TRIED]]):
            refused = refusal(node, job_ad, slot)
            named = {name.lower() for clause in refused.by_slot for _, name in references(clause)}
            refuses_any_job = bool(refused.by_slot) and named <= attribute_names(slot)
            if not refused.clauses or (has_run_one and refuses_any_job):
                return True
        return False

    def _idle_nodes(self) -> Amiss:
        for node, job in self._new_jobs.items():
            life = self._history.jobs[job.key]
            start = life.latest(Event.EXECUTE)
            if not (life.succeeded and start and start.machine == node.machine.lower()):
                yield Violation("no-recovery", f"After healing, no new job has completed on {node}.", job.key)

    def _leftovers(self) -> Amiss:
        nodes = self._running("STARTD")
        for node, claims in zip(nodes, in_parallel(claims_on, nodes), strict=True):
            if claims is None:
                yield _unrecovered(f"the startd on {node} does not answer")
            elif not self._history.unended:  # Somebody else's job may rightly hold a claim and a sandbox.
                for slot in claims:
                    yield Violation("leftovers", f"{slot} is still claimed, and no job needs it.")
                for sandbox in sandboxes_on(node):
                    yield Violation(
                        "leftovers", f"The sandbox {sandbox} is still there, and its job is gone."
                    )


def _unrecovered(what: str) -> Violation:
    return Violation("no-recovery", f"After healing, {what}.")


def schedd_answers(access_point: CondorNode) -> bool:
    """Tell whether the schedd answers a query within a few real seconds."""
    with suppress(QueryFailed):
        ask(access_point, "condor_q", "-totals", timeout=QUERY_TIMEOUT)
        return True
    return False


def claims_on(node: CondorNode) -> list[str] | None:
    """Name the claimed slots, or give None for no answer. The collector would keep a dead startd's ads."""
    with suppress(CommandFailed, QueryFailed):
        address = node.read_text(node.param("STARTD_ADDRESS_FILE")).partition("\n")[0]
        question = ["condor_status", "-direct", address, "-json", "-attributes", "Name,State"]
        if slots := json.loads(ask(node, *question, timeout=QUERY_TIMEOUT).strip() or "[]"):
            return [slot["Name"] for slot in slots if slot["State"] in ("Matched", "Claimed", "Preempting")]
    return None


def sandboxes_on(node: CondorNode) -> list[str]:
    """List the jobs' folders in each of the node's EXECUTE folders."""
    config = node.run(["condor_config_val", "-dump", "-expand", "EXECUTE"]).stdout
    folders = set(
        re.findall(r"^(?:STARTD\.)?(?:SLOT\d+_)?EXECUTE = (/.*)", config, re.MULTILINE | re.IGNORECASE)
    )
    listing = node.run(["find", "-H", *folders, "-maxdepth", "1", "-name", "dir_*"], check=False).stdout
    return [f"{node}:{path}" for path in listing.splitlines()]
