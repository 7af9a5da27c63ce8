"""Questions to the schedd and its history, asked with HTCondor's own tools."""

import json
import math
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from containers.errors import CommandFailed, CommandTimedOut, HarnessError, InvalidInput
from containers.node import Node
from harness.timeline.limits import TimeLimit
from harness.timeline.vocabulary import Ad

State = TypeVar("State")

QUERY_TIMEOUT = 25
# Each read of the history brings all new ads. After a burst, reads are spaced out, so that following
# thousands of jobs does not cost a query for each.
HISTORY_BURST, HISTORY_PAUSE = 20, 2.0


class QueryFailed(HarnessError):
    """A daemon gave no answer, which says nothing about the job."""


def ask(node: Node, *command: str, timeout: float = QUERY_TIMEOUT) -> str:
    """Run a query, and give its output."""
    try:
        return node.run(command, timeout=timeout).stdout
    except (CommandFailed, CommandTimedOut) as error:
        raise QueryFailed(f"A query failed. {error}") from None


def ask_for_ads(node: Node, *command: str) -> list[Ad]:
    """Run a query, and give the ads that it prints."""
    return [Ad(attributes) for attributes in json.loads(ask(node, *command, "-json").strip() or "[]")]


def wait_for_state(
    polls: Iterable[object], limit: TimeLimit, read: Callable[[], State], accept: Callable[[State], object]
) -> tuple[State, bool]:
    """Read at each poll until the state is accepted. Give the last state, and whether it was."""
    unanswered = None
    for _ in polls:
        try:
            state, unanswered = read(), None
        except QueryFailed as error:  # The daemon may be restarting.
            unanswered = error
            continue
        if accept(state):
            limit.check_answered_in_time()
            return state, True
    if unanswered:  # With no answer by the deadline there is no verdict.
        raise unanswered
    return state, False


def id_of(ad: Ad) -> str:
    """Give a job's id, such as "1.0"."""
    return f"{ad['ClusterId']}.{ad['ProcId']}"


class JobQueue:
    """One access point's queue and history."""

    def __init__(self, access_point: Node) -> None:
        self.access_point = access_point
        self._finished: dict[str, Ad] = {}  # Oldest first. An ad in the history never changes.
        self._next_history_read = -math.inf

    def ad(self, job_id: str) -> Ad:
        """Give the job's ad, from the queue or else the history."""
        # The schedd writes a job's history before dropping it, so asking in this order cannot miss it.
        if job_id not in self._finished:
            if queued := ask_for_ads(self.access_point, "condor_q", "-allusers", job_id):
                return queued[0]
            self._read_history()
        if job_id not in self._finished:
            raise QueryFailed(f"Job {job_id} is neither in the queue nor in the history.")
        return self._finished[job_id]

    def known_finished(self, job_id: str) -> bool:
        """Tell whether the job has been seen in the history."""
        return job_id in self._finished

    def children(self, dagman_id: str) -> list[Ad]:
        """Give the node jobs of a DAG, oldest first."""
        cluster = int(dagman_id.partition(".")[0])
        queued = ask_for_ads(
            self.access_point, "condor_q", "-allusers", "-constraint", f"DAGManJobId == {cluster}"
        )
        self._read_history()
        ads = [*queued, *(ad for ad in self._finished.values() if ad.get("DAGManJobId") == cluster)]
        return sorted(ads, key=lambda ad: (ad["ClusterId"], ad["ProcId"]))

    def evaluate(self, job_id: str, expression: str) -> str:
        """Give the value in the job's ad, as HTCondor prints it: `true`, `undefined`, `3`."""
        # The parentheses keep a leading minus from being read as an option.
        printed = ("-af:V", f"({expression})")
        try:
            value = ask(self.access_point, "condor_q", "-allusers", job_id, *printed).strip()
            value = value or ask(self.access_point, "condor_history", job_id, "-limit", "1", *printed).strip()
        except QueryFailed as error:
            if "invalid expression" in str(error):
                raise InvalidInput(f"{expression!r} is not a ClassAd expression.") from None
            raise
        if not value:
            raise QueryFailed(f"Job {job_id} is neither in the queue nor in the history.")
        return value

    def why_unmatched(self, job_id: str) -> str:
        """Give HTCondor's own analysis of an idle job."""
        return ask(self.access_point, "condor_q", "-allusers", "-better-analyze", job_id)

    def _read_history(self) -> None:
        now = time.monotonic()
        self._next_history_read = (
            max(self._next_history_read, now - HISTORY_BURST * HISTORY_PAUSE) + HISTORY_PAUSE
        )
        time.sleep(max(0, self._next_history_read - now))
        since = ("-since", next(reversed(self._finished))) if self._finished else ()
        newest_first = ask_for_ads(self.access_point, "condor_history", *since)
        self._finished.update((id_of(ad), ad) for ad in reversed(newest_first))
