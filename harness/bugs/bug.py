"""Watching a pool until it shows either a bug's symptom or the right behaviour."""

from collections.abc import Callable

from containers.errors import InvalidInput
from harness.bugs.verdict import Verdict
from harness.errors import ExpectationFailed
from harness.jobs.queue import wait_for_state
from harness.timeline import explain
from harness.timeline.monitor import Monitor
from harness.timeline.timeline import JobEvent

Condition = Callable[[], bool]


class Bug:
    """What the `bug` fixture gives."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self.verdict: Verdict | None = None

    def decide(self, *, reproduced: Condition, fixed: Condition, within: float | None = None) -> Verdict:
        """Wait until exactly one condition holds. With neither or both, the test ends as inconclusive."""
        if self.verdict:
            raise InvalidInput("A test has one verdict, so it calls bug.decide() once.")
        conditions = {Verdict.REPRODUCED: reproduced, Verdict.FIXED: fixed}
        limit = self._monitor.limit(within)
        self.verdict = Verdict.INCONCLUSIVE

        def holding() -> list[Verdict]:
            return [verdict for verdict, condition in conditions.items() if _holds(verdict, condition)]

        seen, _ = wait_for_state(self._monitor.poll(limit), limit, holding, accept=bool)
        match seen:
            case [verdict]:
                self.verdict = verdict
                return verdict
            case []:
                raise self._undecided(f"neither the symptom nor the right behaviour within {limit}")
            case _:
                raise self._undecided("both the symptom and the right behaviour")

    def _undecided(self, what: str) -> ExpectationFailed:
        self._monitor.mark()
        timeline = self._monitor.timeline
        events = [entry for entry in timeline if isinstance(entry, JobEvent)][-explain.MAX_EVENTS :]
        return ExpectationFailed(
            explain.message(
                f"Inconclusive: the pool showed {what}.",
                explain.section("The last job events", (f"{e.job_id} {e.type.name}" for e in events)),
                explain.fault_list(self._monitor.active_faults),
                explain.telling_lines(timeline),
            )
        )


def _holds(verdict: Verdict, condition: Condition) -> bool:
    if not callable(condition):
        raise InvalidInput(f"{verdict}= takes a function, such as `lambda: ...`, and got {condition!r}.")
    # Anything else is a slip: an expectation returns None, and a method that was not called is always true.
    if not isinstance(answer := condition(), bool):
        raise InvalidInput(f"The {verdict}= condition must return True or False, and returned {answer!r}.")
    return answer
