"""Giving a healed pool its time to recover, and seeing what is left."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from containers.concurrency import in_parallel, ticks
from containers.errors import CommandTimedOut
from containers.node import Node
from harness.invariants.history import FinalState, History, JobKey
from harness.invariants.inspection import QUERY_TIMEOUT, claims_on, sandboxes_on

if TYPE_CHECKING:
    from harness.pool.pool import Pool

POLL_SECONDS = 0.3
RECOVERED = FinalState()


def schedd_answers(access_point: Node) -> bool:
    try:
        return access_point.succeeds(["condor_q", "-totals"], timeout=QUERY_TIMEOUT)
    except CommandTimedOut:
        return False


class Recovery:
    """Each stage gets `within`: the queue empties, a new job completes, and the execute nodes are clean."""

    def __init__(
        self, pool: "Pool", within: float | None, meanwhile: Callable[[], object] = lambda: None
    ) -> None:
        self._pool, self._monitor, self._within, self._meanwhile = pool, pool.monitor, within, meanwhile
        self.fresh_job: JobKey | None = None

    def await_empty_queue(self) -> FinalState:
        def look() -> FinalState:
            self._meanwhile()
            if unended := History(self._monitor.timeline).unended:
                return FinalState(unfinished=unended)
            access_point = self._pool["ap"]
            return (
                RECOVERED
                if schedd_answers(access_point)
                else FinalState(silent=[f"schedd on {access_point}"])
            )

        return self._await(look)

    def final_state(self) -> FinalState:
        if (state := self.await_empty_queue()) != RECOVERED:
            return state
        self.fresh_job = fresh = JobKey(self._pool["ap"].name, self._pool.submit(executable="/bin/true").id)
        state = self._await(lambda: self._look_at_job(fresh))
        return self._await(self._look_at_nodes) if state == RECOVERED else state

    def _await(self, look: Callable[[], FinalState]) -> FinalState:
        for _ in ticks(self._monitor.limit(self._within).left, POLL_SECONDS):
            self._monitor.sync_events()
            if (state := look()) == RECOVERED:
                break
        return state

    def _look_at_job(self, job: JobKey) -> FinalState:
        succeeded = any(
            e.ends_job and e.ad.get("ReturnValue") == 0 for e in self._monitor.timeline.events_of(*job)
        )
        return RECOVERED if succeeded else FinalState(unfinished=[job])

    def _look_at_nodes(self) -> FinalState:
        nodes = self._pool.execute_nodes
        claims = dict(zip(nodes, in_parallel(claims_on, nodes), strict=True))
        return FinalState(
            claims=tuple(slot for slots in claims.values() for slot in slots or ()),
            sandboxes=tuple(path for paths in in_parallel(sandboxes_on, nodes) for path in paths),
            silent=tuple(f"startd on {node}" for node, slots in claims.items() if slots is None),
        )
