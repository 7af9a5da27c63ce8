"""What a drill cost, read from jobs' events, and whether that is within limits. Pure functions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.spec.site import Limits
from harness.timeline.vocabulary import Event

History = Sequence[Event]

# In the order in which one attempt can log them all.
_INTERRUPTIONS = (Event.SHADOW_EXCEPTION, Event.JOB_EVICTED, Event.JOB_HELD)


def reruns(history: History) -> int:
    return max(0, history.count(Event.EXECUTE) - 1)


def failed_starts(history: History) -> int:
    """Attempts that ended before the job ran."""
    count, running, previous = 0, False, None
    for event in history:
        if event in _INTERRUPTIONS:
            same_attempt = previous in _INTERRUPTIONS[: _INTERRUPTIONS.index(event)]
            count += not (running or same_attempt)
        running = event is Event.EXECUTE or (running and event not in _INTERRUPTIONS)
        previous = event
    return count


def attempts(history: History) -> int:
    return failed_starts(history) + history.count(Event.EXECUTE)


def hit_reconnect_bug(history: History) -> bool:
    """Its mark: reconnecting works, over and over, and the run is given up all the same."""
    reconnects = 0
    for event in history:
        if event is Event.JOB_EVICTED and reconnects >= 4:
            return True
        reconnects = 0 if event is Event.EXECUTE else reconnects + (event is Event.JOB_RECONNECTED)
    return False


@dataclass(frozen=True)
class Costs:
    histories: Sequence[History]
    lost: int
    recovery: float | None
    """Pool seconds from healing until the pool was whole again. None if it never was."""

    @property
    def reruns(self) -> int:
        return sum(map(reruns, self.histories))

    @property
    def held(self) -> int:
        return sum(Event.JOB_HELD in history for history in self.histories)

    def __str__(self) -> str:
        recovery = "no recovery" if self.recovery is None else f"recovery in {self.recovery:.0f} s"
        starts = sum(map(failed_starts, self.histories))
        held = f"{self.held} held, " * bool(self.held)
        return f"{self.lost} lost, {self.reruns} reruns, {starts} failed starts, {held}{recovery}"

    def breaches(self, limits: Limits) -> Iterator[tuple[str, str]]:
        """The name of each limit that was passed, with what happened."""
        if self.lost > limits.lost:
            yield "lost", f"{self.lost} of {len(self.histories)} jobs left the queue without their result."
        if max(map(attempts, self.histories)) > limits.attempts:
            yield (
                "attempts",
                f"A job was tried more than {limits.attempts} times, and was still being tried.",
            )
        if limits.reruns is not None and self.reruns > limits.reruns:
            yield "reruns", f"Jobs ran again from the start {self.reruns} times."
        if limits.held is not None and self.held > limits.held:
            yield "held", f"{self.held} jobs were held."
        if self.recovery is None:
            yield "recovery", f"The pool had not recovered {limits.recovery} s after the fault was healed."
