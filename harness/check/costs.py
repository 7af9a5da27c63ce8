"""What a drill cost, and whether that is within the site's limits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.invariants.facts import JobLife
from harness.spec.site import Limits
from harness.timeline.vocabulary import Event


def hit_reconnect_bug(job: JobLife) -> bool:
    """Tell whether reconnecting worked, over and over, and the run was given up all the same."""
    reconnects = 0
    for event in job.events:
        if event.type is Event.JOB_EVICTED and reconnects >= 4:
            return True
        if event.type is Event.EXECUTE:
            reconnects = 0
        elif event.type is Event.JOB_RECONNECTED:
            reconnects += 1
    return False


@dataclass(frozen=True)
class Costs:
    """What the jobs of one drill went through."""

    jobs: Sequence[JobLife]
    lost: int
    recovery: float | None
    """Pool seconds from healing until the pool was whole again. None if it never was."""

    @property
    def reruns(self) -> int:
        """How often a job ran again from the start."""
        return sum(max(0, job.starts - 1) for job in self.jobs)

    @property
    def held(self) -> int:
        """How many jobs were held at some time."""
        return sum(job.latest(Event.JOB_HELD) is not None for job in self.jobs)

    def __str__(self) -> str:
        failed_starts = sum(job.failed_starts for job in self.jobs)
        parts = [f"{self.lost} lost", f"{self.reruns} reruns", f"{failed_starts} failed starts"]
        if self.held:
            parts.append(f"{self.held} held")
        parts.append("no recovery" if self.recovery is None else f"recovery in {self.recovery:.0f} s")
        return ", ".join(parts)

    def breaches(self, limits: Limits) -> Iterator[tuple[str, str]]:
        """Name each limit on the jobs that was passed, with what happened."""
        if self.lost > limits.lost:
            yield "lost", f"{self.lost} of {len(self.jobs)} jobs left the queue without their result."
        if max(job.attempts for job in self.jobs) > limits.attempts:
            yield "attempts", f"A job was tried more than {limits.attempts} times, and was still being tried."
        # A run that HTCondor's own bug has thrown away is not the config's doing.
        if limits.reruns is not None and self.reruns - sum(map(hit_reconnect_bug, self.jobs)) > limits.reruns:
            yield "reruns", f"Jobs ran again from the start {self.reruns} times."
        if limits.held is not None and self.held > limits.held:
            yield "held", f"{self.held} jobs were held."
