"""Reading a pool's final state, and holding the pool to the invariants."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from containers.condor.node import CondorNode
from containers.errors import CommandFailed, CommandTimedOut
from harness.errors import ExpectationFailed
from harness.invariants import Violation, violations
from harness.invariants.history import FinalState, History, JobKey
from harness.timeline import explain
from harness.timeline.monitor import Monitor

# Real seconds. A schedd that a test has left stuck must not hold up its end.
QUERY_TIMEOUT = 5
MAX_LISTED = 8


class InvariantViolated(ExpectationFailed):
    """The pool broke a rule that holds for every test."""

    violations: Sequence[Violation] = ()


def expect_invariants(monitor: Monitor, allowed: Collection[str], state: FinalState | None = None) -> None:
    monitor.mark()
    in_schedd = dict(_look_up(monitor, History(monitor.timeline).unended))
    monitor.sync_events()  # A job that has left the queue since has logged its end by now.
    history = History(monitor.timeline, replace(state or FinalState(), in_schedd=in_schedd))
    if found := violations(history, allowed):
        error = InvariantViolated(_explained(found, history, monitor))
        error.violations = found
        raise error


def claims_on(node: CondorNode) -> list[str] | None:
    """None if the startd does not answer. It is asked itself: the collector keeps a dead one's ads."""
    with suppress(CommandFailed, CommandTimedOut):
        address = node.read_text(node.param("STARTD_ADDRESS_FILE")).partition("\n")[0]
        question = ["condor_status", "-direct", address, "-json", "-attributes", "Name,State"]
        if slots := json.loads(node.run(question, timeout=QUERY_TIMEOUT).stdout.strip() or "[]"):
            return [slot["Name"] for slot in slots if slot["State"] in ("Matched", "Claimed", "Preempting")]
    return None


def sandboxes_on(node: CondorNode) -> list[str]:
    config = node.run(["condor_config_val", "-dump", "-expand", "EXECUTE"]).stdout
    folders = set(re.findall(r"^(?:SLOT\d+_)?EXECUTE = (/.*)", config, re.MULTILINE | re.IGNORECASE))
    listing = node.run(["find", "-H", *folders, "-maxdepth", "1", "-name", "dir_*"], check=False).stdout
    return [f"{node}:{path}" for path in listing.splitlines()]


def _look_up(monitor: Monitor, jobs: Sequence[JobKey]) -> Iterator[tuple[JobKey, bool]]:
    for name in {job.access_point for job in jobs}:
        own = unseen = {job for job in jobs if job.access_point == name}
        with suppress(CommandFailed, CommandTimedOut):
            # The schedd writes a job's history before dropping it, so asking in this order cannot miss it.
            for tool in (["condor_q", "-allusers"], ["condor_history"]):
                if unseen:
                    listing = monitor.nodes[name].run([*tool, "-af:j", "JobStatus"], timeout=QUERY_TIMEOUT)
                    unseen = unseen - {JobKey(name, word) for word in listing.stdout.split()}
            yield from ((job, job not in unseen) for job in own)


def _explained(found: Sequence[Violation], history: History, monitor: Monitor) -> str:
    names = list(dict.fromkeys(violation.invariant for violation in found))
    more = [f"... and {len(found) - MAX_LISTED} more"] * (len(found) > MAX_LISTED)
    job = next((violation.breach.job for violation in found if violation.breach.job), None)
    faults: list[str] = []
    for step in history.fault_steps:
        if step.step == "injecting":
            faults.append(f"{step.time:%H:%M:%S} {step.fault}")
        elif step.step == "not injected":
            faults.pop()
    since = history.jobs[job][0].position if job else 0
    return explain.message(
        f"The pool broke an invariant. {found[0]}",
        explain.section("Also", [*map(str, found[1:MAX_LISTED]), *more]) if found[1:] else "",
        f"{job}. {explain.event_table(history.jobs[job], 0, (), '')}" if job else "",
        explain.section("The last faults", faults[-MAX_LISTED:]),
        explain.telling_lines(entry for entry in monitor.timeline if entry.position >= since),
        f"If that is what the test is about, give the pool allow={names}.",
    )
