"""The jobs that a check submits."""

from harness.jobs.description import with_usual
from harness.jobs.job import Job
from harness.pool.node import PoolNode
from harness.pool.pool import Pool
from harness.timeline.vocabulary import ENDINGS, Event

RESULT = "finished"
SHORT = f"sleep 10; echo {RESULT}"
UNTIL_TOLD = f"until [ -e /home/go ]; do sleep 5; done; echo {RESULT}"


def commands(pool: Pool, script: str, node: PoolNode) -> dict[str, object]:
    """The job runs only on that node, until `unpin`. Nothing here eases the site's policy."""
    pin = {
        "+ChaosNode": f'"{node.machine}"',
        "requirements": "MY.ChaosNode =?= undefined || TARGET.Machine == MY.ChaosNode",
    }
    program = {"executable": "/bin/sh", "transfer_executable": False, "arguments": ["-c", script]}
    return with_usual(pool.spec.node[pool.spec.hosts[node.name].kind].submit, {**program, **pin})


def unpin(pool: Pool, jobs: list[Job]) -> None:
    for job in jobs:
        if not has_ended(job):
            # It may end this very moment.
            pool["ap"].run(
                ["condor_qedit", job.id, "ChaosNode", "undefined"], pool.spec.submitter, check=False
            )


def has_logged(job: Job, *kinds: Event) -> bool:
    return any(event.type in kinds for event in job.events)


def has_ended(job: Job) -> bool:
    return has_logged(job, *ENDINGS)
