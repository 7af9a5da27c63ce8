"""Which events satisfy an expectation."""

from collections.abc import Iterable, Sequence

from containers.errors import InvalidInput
from harness.timeline.timeline import JobEvent
from harness.timeline.vocabulary import Event

# HTCondor keeps these from the access point's event log, or files them under no single job.
UNFOLLOWED = {
    Event.POST_SCRIPT_TERMINATED,
    Event.PRESKIP,
    Event.JOB_AD_INFORMATION,
    Event.CLUSTER_SUBMIT,
    Event.CLUSTER_REMOVE,
    Event.FACTORY_PAUSED,
    Event.FACTORY_RESUMED,
    Event.NONE,
}


def checked_types(types: Sequence[Event]) -> list[Event]:
    """Refuses what could never be seen, since its absence would pass every time."""
    if not types:
        raise InvalidInput("Name at least one event, such as Event.EXECUTE.")
    for given in types:
        if not isinstance(given, Event):  # JobStatus.HELD equals Event.JOB_TERMINATED.
            raise InvalidInput(f"{given!r} is not an Event. Write, for example, Event.EXECUTE.")
        if given in UNFOLLOWED:
            raise InvalidInput(f"{given.name} events are not followed. Read the job's own log for them.")
    return list(types)


def match_in_order(events: Iterable[JobEvent], types: Sequence[Event], start: int) -> list[JobEvent]:
    """The earliest events from `start` on that match the longest possible beginning of `types`."""
    matched: list[JobEvent] = []
    for event in events:
        if len(matched) < len(types) and event.position >= start and event.type == types[len(matched)]:
            matched.append(event)
    return matched
