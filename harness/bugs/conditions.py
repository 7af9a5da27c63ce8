"""Building blocks for `bug.decide`. They look at the whole record, wait for nothing and move no cursor."""

from harness.jobs.job import Job
from harness.jobs.matching import checked_types, match_in_order
from harness.timeline.daemon_log import DaemonLog, compiled
from harness.timeline.vocabulary import Event


def has_events(job: Job, *in_order: Event) -> bool:
    """Tell whether the job has logged these events in order, with any others between."""
    return len(match_in_order(job.events, checked_types(in_order), 0)) == len(in_order)


def has_line(log: DaemonLog, regex: str) -> bool:
    """Tell whether the regex is found in any line of the log."""
    pattern = compiled(regex)
    return any(pattern.search(line.text) for line in log.lines)
