"""Holding a running pool to the invariants. What it cannot find out is an error, never a pass."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from containers.concurrency import ticks
from containers.condor.node import CondorNode
from containers.errors import HarnessError
from fault_injectors.contract import StepKind
from harness.errors import ExpectationFailed
from harness.invariants.facts import FinalState, Violation
from harness.invariants.history import History
from harness.jobs.job import JobKey
from harness.jobs.queue import QueryFailed, ask
from harness.timeline import explain
from harness.timeline.monitor import Monitor
from harness.timeline.timeline import FaultStep

# Real seconds that a master gets to report on a daemon that is gone.
REPORT_SECONDS = 3
MAX_LISTED = 8

# The JobMaxRetries of each job, or "undefined".
Listing = dict[JobKey, str]


class InvariantViolated(ExpectationFailed):
    """The pool broke a rule that holds for every test."""

    violations: Sequence[Violation] = ()


class Judge:
    """Reads what a pool has to show for itself, and says whether that can pass."""

    def __init__(self, monitor: Monitor, allowed: Collection[str]) -> None:
        self.history = History(monitor.timeline)
        self._monitor = monitor
        self._allowed = allowed

    def expect_invariants(self, state: FinalState | None = None) -> None:
        """Raise InvariantViolated if one is broken, and else a HarnessError if that cannot be told."""
        state, unknown = state or FinalState(), None
        self._read_logs()
        # A verdict is certain then, and not worth waiting for a schedd that may be dead.
        patience = 0 if self.history.violations(state, self._allowed) else None
        for access_point in {job.access_point for job in self._jobs_to_look_up()}:
            try:
                state = self._look_up(access_point, state, patience)
            except HarnessError as error:
                unknown = error
        if patience is None:  # More may have happened during the wait.
            self._read_logs()
        self._raise_if_broken(state)
        if unknown:
            raise unknown
        if self.history.unended:  # Otherwise every job's last event has come through.
            self._monitor.check_event_logs()

    def expect_timeline_sound(self) -> None:
        """Check what the timeline shows by itself. That can be done while faults are active."""
        self._read_logs()
        self._raise_if_broken(FinalState())

    def _raise_if_broken(self, state: FinalState) -> None:
        if found := self.history.violations(state, self._allowed):
            violated = InvariantViolated(self._explained(found))
            violated.violations = found
            raise violated
        if self._monitor.lost_logs and "daemon-crash" not in self._allowed:
            raise HarnessError(
                f"{self._monitor.lost_logs[0]} was removed, or rotated twice, before it could be read. So a "
                "crash may have gone unseen. Let that log grow larger, as with MAX_DEFAULT_LOG."
            )

    def _read_logs(self) -> None:
        for _ in ticks(REPORT_SECONDS, every=0.2):
            self._monitor.mark()
            self.history.catch_up()
            if not self.history.crashes.unreported or "daemon-crash" in self._allowed:
                return

    def _jobs_to_look_up(self) -> set[JobKey]:
        jobs: set[JobKey] = set()
        if "job-lost" not in self._allowed:
            jobs.update(self.history.unended)
        if "restart-storm" not in self._allowed:
            jobs.update(key for key, job in self.history.jobs.items() if job.retries)
        return jobs

    def _look_up(self, name: str, state: FinalState, patience: float | None) -> FinalState:
        """Add what that access point's queue and history say of its jobs."""
        node, history = self._monitor.nodes[name], self.history
        assert isinstance(node, CondorNode)
        wanted = {job for job in self._jobs_to_look_up() if job.access_point == name}
        # The schedd writes a job's history before dropping it, so asking in this order cannot miss it.
        queued, finished = self._read_queue(node, patience), Listing()
        if wanted - queued.keys():
            finished = _list_jobs(node, "condor_history")
        self._monitor.sync_events()  # A job that has left the queue has logged its end by now.
        history.catch_up()
        gone = [job for job in history.unended if job in wanted and job not in queued]
        for job in gone:
            if job in finished and not history.may_lack_events(history.jobs[job].events[0]):
                raise HarnessError(f"{job} is in the history and logged no end, so events have been lost.")
        limits = {job: int(most) for job, most in (finished | queued).items() if most.isdecimal()}
        vanished = [job for job in gone if job not in finished]
        return replace(
            state, vanished=[*state.vanished, *vanished], max_retries={**state.max_retries, **limits}
        )

    def _read_queue(self, node: CondorNode, patience: float | None) -> Listing:
        limit = self._monitor.limit(patience)
        for _ in self._monitor.poll(limit):
            try:
                return _list_jobs(node, "condor_q", "-allusers")
            except QueryFailed as error:
                failure = error
        self._read_logs()
        if (node.name, "SCHEDD") in self.history.crashes.ended_by_fault and not node.pids("schedd"):
            return _read_journal(node)
        raise HarnessError(
            f"The schedd on {node} gave no answer for {limit}, and no fault explains that. So nobody can "
            "tell whether its jobs are lost. If that is what the test is about, give the pool "
            f"allow=['job-lost'].\n{failure}"
        )

    def _explained(self, found: Sequence[Violation]) -> str:
        timeline, faults = self._monitor.timeline, list[str]()
        for step in (entry for entry in timeline if isinstance(entry, FaultStep)):
            if step.kind is StepKind.INJECTING:
                faults.append(f"{step.time:%H:%M:%S} {step.fault}")
            elif step.kind is StepKind.NOT_INJECTED:
                faults.pop()
        parts, since = [f"The pool broke an invariant. {found[0]}"], 0
        if others := [str(violation) for violation in found[1:MAX_LISTED]]:
            if found[MAX_LISTED:]:
                others.append(f"... and {len(found) - MAX_LISTED} more")
            parts.append(explain.section("Also", others))
        job = next((violation.job for violation in found if violation.job), None)
        if job and (events := self.history.jobs[job].events):
            parts.append(f"{job}. {explain.event_table(events, 0, (), '')}")
            since = events[0].position
        names = list(dict.fromkeys(violation.invariant for violation in found))
        return explain.message(
            *parts,
            explain.section("The last faults", faults[-MAX_LISTED:]),
            explain.telling_lines(entry for entry in timeline if entry.position >= since),
            f"If that is what the test is about, give the pool allow={names}.",
        )


def _list_jobs(node: CondorNode, *tool: str) -> Listing:
    rows = re.findall(r"^(\d+\.\d+) (\S+)", ask(node, *tool, "-af:j", "JobMaxRetries"), re.MULTILINE)
    return {JobKey(node.name, job_id): most for job_id, most in rows}


def _read_journal(node: CondorNode) -> Listing:
    """The queue that a dead schedd will come back to. In its file, 101 makes an ad and 102 ends one."""
    journal = node.run(["cat", "--", node.param("JOB_QUEUE_LOG")], check=False).stdout
    last_steps = {
        job_id: step for step, job_id in re.findall(r"^(10[12]) (\d+\.\d+)\b", journal, re.MULTILINE)
    }
    return {JobKey(node.name, job_id): "undefined" for job_id, step in last_steps.items() if step == "101"}
