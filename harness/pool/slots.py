"""Questions and expectations about the collector's slot ads."""

from containers.concurrency import ticks
from containers.errors import InvalidInput
from containers.node import Node
from harness.errors import ExpectationFailed
from harness.jobs.queue import QueryFailed, ask_for_ads
from harness.timeline import explain
from harness.timeline.monitor import Monitor
from harness.timeline.vocabulary import Ad

POLL_SECONDS = 0.2
MAX_LISTED = 20


def query_slots(manager: Node, constraint: str) -> list[Ad]:
    try:
        return ask_for_ads(manager, "condor_status", "-constraint", f"({constraint})")
    except QueryFailed as error:
        if "constraint" in str(error).partition("stderr:")[2].lower():
            raise InvalidInput(f"{constraint!r} is not a ClassAd expression.") from None
        raise


def expect_slots(
    manager: Node, monitor: Monitor, constraint: str, count: int | None, within: float | None
) -> list[Ad]:
    limit = monitor.limit(within)
    answer: list[Ad] | QueryFailed = []
    for _ in ticks(limit.left, POLL_SECONDS):
        monitor.check_health()
        try:
            answer = query_slots(manager, constraint)
        except QueryFailed as error:  # The collector may be restarting.
            answer = error
            continue
        if len(answer) == count or (answer and count is None):
            limit.check_answered_in_time()
            if (
                count == 0
                and query_slots(manager, "true")
                and not query_slots(manager, f"!isUndefined({constraint}) && !isError({constraint})")
            ):
                raise InvalidInput(
                    f"{constraint} is UNDEFINED on every slot, or ERROR, so its absence proves nothing."
                )
            return answer
    if isinstance(answer, QueryFailed):
        raise answer
    monitor.mark()
    wanted = "a slot" if count is None else f"{count} slots"
    slots = query_slots(manager, "true")[:MAX_LISTED]
    raise ExpectationFailed(
        explain.message(
            f"Expected {wanted} with {constraint} within {limit}, and found {len(answer)}.",
            explain.section(
                "Slots", (f"{slot['Name']} {slot['State']}/{slot['Activity']}" for slot in slots)
            ),
            explain.fault_list(monitor.active_faults),
            explain.telling_lines(monitor.timeline),
        )
    )
