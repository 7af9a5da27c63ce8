"""Moments in a job's life at which a fault can fire. Pure functions of its events."""

from collections.abc import Sequence
from enum import Enum

from harness.timeline.timeline import JobEvent
from harness.timeline.vocabulary import Event

# The `Type` of a FILE_TRANSFER event.
_INPUT_STARTED, _INPUT_FINISHED, _OUTPUT_STARTED, _OUTPUT_FINISHED = 2, 3, 5, 6
SETBACKS = (
    Event.JOB_DISCONNECTED,
    Event.REMOTE_ERROR,
    Event.SHADOW_EXCEPTION,
    Event.JOB_EVICTED,
    Event.JOB_HELD,
)


class Phase(Enum):
    """A stretch of one attempt to run a job."""

    INPUT_TRANSFER = "input transfer"
    RUNNING = "running"
    OUTPUT_TRANSFER = "output transfer"


def _transfer_step(event: JobEvent) -> int | None:
    return int(event.ad["Type"]) if event.type is Event.FILE_TRANSFER else None


def reaches(event: JobEvent, moment: Event | Phase) -> bool:
    """Tell whether the job comes to that moment with this event."""
    match moment:
        case Phase.INPUT_TRANSFER:
            return _transfer_step(event) == _INPUT_STARTED
        case Phase.OUTPUT_TRANSFER:
            return _transfer_step(event) == _OUTPUT_STARTED
        case Phase.RUNNING:
            return event.type is Event.EXECUTE
    return event.type is moment


def was_over(later_events: Sequence[JobEvent], injecting: int, struck: int) -> bool:
    """Tell whether a phase had ended by itself before a fault that began and struck at those positions.

    A transfer that a fault has cut short is also logged as finished, so only what follows it can tell.
    """
    finished = None
    for event in later_events:
        if event.type in SETBACKS:
            return (finished or event).position < injecting
        step = _transfer_step(event)
        if step in (_INPUT_FINISHED, _OUTPUT_FINISHED):
            finished = finished or event
        elif event.ends_job or event.type is Event.EXECUTE or step == _OUTPUT_STARTED:
            return (finished or event).position < struck
    return False
