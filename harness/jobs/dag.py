"""A DAG: DAGMan's own job, and the jobs of its nodes."""

from harness.jobs.job import Job
from harness.jobs.queue import JobQueue, id_of
from harness.timeline.monitor import Monitor


class Dag(Job):
    """DAGMan's job."""

    def __init__(self, job_id: str, queue: JobQueue, monitor: Monitor) -> None:
        super().__init__(job_id, queue, monitor)
        self._children: dict[str, Job] = {}  # By id, so that each keeps its cursor.

    @property
    def jobs(self) -> dict[str, Job]:
        """The latest job of each node that has been submitted, by the node's name."""
        return {
            ad["DAGNodeName"]: self._children.setdefault(
                id_of(ad), Job(id_of(ad), self._queue, self._monitor)
            )
            for ad in self._queue.children(self.id)
        }

    def expect_job(self, node: str, *, within: float | None = None) -> Job:
        """Wait for DAGMan to submit that node's job."""
        return self._expect_state(
            f"submit its node {node!r}",
            self._monitor.limit(within),
            read=lambda: self.jobs,
            accept=lambda jobs: node in jobs,
            describe=lambda jobs: f"Submitted so far: {', '.join(jobs) or 'none'}.",
        )[node]
