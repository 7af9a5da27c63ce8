"""Where a job stands and why, for a failure message."""

import re

from harness.jobs.queue import JobQueue, QueryFailed
from harness.timeline import explain
from harness.timeline.monitor import Monitor
from harness.timeline.vocabulary import JobStatus


def diagnose(job_id: str, queue: JobQueue, monitor: Monitor) -> str:
    """Describe the job's state, the active faults, and the complaints since it was submitted."""
    events = monitor.timeline.events_of(queue.access_point.name, job_id)
    since_submit = (entry for entry in monitor.timeline if not events or entry.time >= events[0].time)
    return explain.message(
        _state(job_id, queue),
        explain.fault_list(monitor.active_faults),
        explain.telling_lines(since_submit),
    )


def _state(job_id: str, queue: JobQueue) -> str:
    try:
        ad = queue.ad(job_id)
        if ad["JobStatus"] != JobStatus.IDLE:
            return explain.job_state(ad)
        analysis = queue.why_unmatched(job_id)
    except QueryFailed as error:
        return f"Status: unknown. {error}"
    # The table of conditions says the same as the full expression above it, and which part fails.
    analysis = re.split(r"reduces to these conditions:", analysis)[-1]
    lines = [line.rstrip() for line in analysis.splitlines() if line.strip()]
    return explain.message(
        explain.job_state(ad), explain.section("Why it is idle (condor_q -better-analyze)", lines)
    )
