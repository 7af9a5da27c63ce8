"""What each HTCondor version is known to do."""

from harness import Event, Pool, Unsupported

# When the starter gives up before the job starts, 23 sees only a lost connection; 25 is told the reason.
_FAILED_START = {
    "23": (Event.JOB_DISCONNECTED, Event.JOB_RECONNECT_FAILED, Event.JOB_EVICTED),
    "25": (Event.REMOTE_ERROR, Event.JOB_EVICTED),
}


def series(pool: Pool) -> str:
    """Give the execute node's major version, if the scenarios know it."""
    major = pool["ep1"].version.partition(".")[0]
    if major not in _FAILED_START:
        raise Unsupported(f"This scenario knows the events of HTCondor {' and '.join(_FAILED_START)} only.")
    return major


def failed_start(pool: Pool) -> tuple[Event, ...]:
    """The events of one attempt that ends before the job starts."""
    return _FAILED_START[series(pool)]


# An execute node that is in the pool and has given up every claim.
ALL_FREE = 'State == "Unclaimed" && NumDynamicSlots == 0'
