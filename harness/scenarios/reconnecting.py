"""What the scenarios about a reset connection share."""

from fault_injectors import DroppedSockets
from harness import Event, Job, Pool
from harness.scenarios.workloads import tell_to_finish

# The shadow logs this only at D_FULLDEBUG.
BAD_TRANSFER_KEY = "transkey is invalid"
VERBOSE_SHADOW = {"submit": "SHADOW_DEBUG = D_FULLDEBUG"}


def drop_sockets_under(job: Job, pool: Pool) -> None:
    """Reset a RUN_UNTIL_TOLD job's connection once, and let it finish when it has reconnected."""
    job.expect_events(Event.EXECUTE)
    pool.inject(DroppedSockets(pool["ap"], peer=pool["ep1"]))
    job.expect_events(Event.JOB_DISCONNECTED, Event.JOB_RECONNECTED)
    tell_to_finish(pool["ep1"])
