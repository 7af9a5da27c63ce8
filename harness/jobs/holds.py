"""Held jobs, for the code that releases them as their owner would."""

from collections.abc import Iterable

from harness.timeline.timeline import JobEvent
from harness.timeline.vocabulary import Event

MAX_RELEASES = 3


def is_held(events: Iterable[JobEvent]) -> bool:
    changes = (Event.JOB_HELD, Event.JOB_RELEASED, Event.JOB_ABORTED)
    return [event.type for event in events if event.type in changes][-1:] == [Event.JOB_HELD]
