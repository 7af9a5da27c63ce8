"""Real HTCondor pools, their jobs, and expectations about both.

Names load on first use, so that importing one part, as `--help` does, does not cost the time of all.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pytest_condor_chaos.packages import check_not_shadowed

if TYPE_CHECKING:
    from containers.errors import CommandFailed as CommandFailed
    from containers.errors import CommandTimedOut as CommandTimedOut
    from containers.errors import HarnessError as HarnessError
    from containers.errors import InvalidInput as InvalidInput
    from containers.errors import Unsupported as Unsupported
    from containers.node import Node as Node
    from harness.bugs.bug import Bug as Bug
    from harness.bugs.conditions import has_events as has_events
    from harness.bugs.conditions import has_line as has_line
    from harness.bugs.verdict import Verdict as Verdict
    from harness.errors import ExpectationFailed as ExpectationFailed
    from harness.invariants.judge import InvariantViolated as InvariantViolated
    from harness.jobs.dag import Dag as Dag
    from harness.jobs.job import Job as Job
    from harness.jobs.job import Jobs as Jobs
    from harness.jobs.moments import Phase as Phase
    from harness.jobs.submitter import SubmitFailed as SubmitFailed
    from harness.pool.injection import Injection as Injection
    from harness.pool.pool import Pool as Pool
    from harness.pool.trigger import Trigger as Trigger
    from harness.soak.workload import Workload as Workload
    from harness.timeline.timeline import Mark as Mark
    from harness.timeline.vocabulary import Event as Event
    from harness.timeline.vocabulary import JobStatus as JobStatus

_HOMES = {
    "Bug": "harness.bugs.bug",
    "CommandFailed": "containers.errors",
    "CommandTimedOut": "containers.errors",
    "Dag": "harness.jobs.dag",
    "Event": "harness.timeline.vocabulary",
    "ExpectationFailed": "harness.errors",
    "HarnessError": "containers.errors",
    "Injection": "harness.pool.injection",
    "InvalidInput": "containers.errors",
    "InvariantViolated": "harness.invariants.judge",
    "Job": "harness.jobs.job",
    "JobStatus": "harness.timeline.vocabulary",
    "Jobs": "harness.jobs.job",
    "Mark": "harness.timeline.timeline",
    "Node": "containers.node",
    "Phase": "harness.jobs.moments",
    "Pool": "harness.pool.pool",
    "SubmitFailed": "harness.jobs.submitter",
    "Trigger": "harness.pool.trigger",
    "Unsupported": "containers.errors",
    "Verdict": "harness.bugs.verdict",
    "Workload": "harness.soak.workload",
    "has_events": "harness.bugs.conditions",
    "has_line": "harness.bugs.conditions",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        check_not_shadowed()
        return getattr(import_module(_HOMES[name]), name)
