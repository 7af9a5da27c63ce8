"""Questions and expectations about the collector's slot ads."""

import re
from collections.abc import Sequence

from containers.errors import InvalidInput
from containers.node import Node
from harness.errors import ExpectationFailed
from harness.jobs.expressions import attribute_names, references
from harness.jobs.queue import QueryFailed, ask, ask_for_ads, wait_for_state
from harness.timeline import explain
from harness.timeline.monitor import Monitor
from harness.timeline.vocabulary import Ad

MAX_LISTED = 20
# With one of these, the test says that it knows an attribute may be missing.
_EXPECTS_UNDEFINED = re.compile(r"=[?!]=|\?:|\?\?|\b(is|isnt|isUndefined)\b", re.IGNORECASE)


def query_slots(manager: Node, constraint: str) -> list[Ad]:
    """Give the ads of the slots that satisfy the expression."""
    try:
        return ask_for_ads(manager, "condor_status", "-constraint", f"({constraint})")
    except QueryFailed as error:
        if "constraint" in str(error).partition("stderr:")[2].lower():
            raise InvalidInput(f"{constraint!r} is not a ClassAd expression.") from None
        raise


def expect_slots(
    manager: Node, monitor: Monitor, constraint: str, count: int | None, within: float | None
) -> list[Ad]:
    """Wait until some slot, or exactly `count` slots, satisfy the expression."""
    limit = monitor.limit(within)
    found, accepted = wait_for_state(
        monitor.poll(limit),
        limit,
        read=lambda: query_slots(manager, constraint),
        accept=lambda slots: slots if count is None else len(slots) == count,
    )
    if accepted:
        return found
    monitor.mark()
    wanted = "a slot" if count is None else f"{count} slots"
    slots = query_slots(manager, "true")[:MAX_LISTED]
    raise ExpectationFailed(
        explain.message(
            f"Expected {wanted} with {constraint} within {limit}, and found {len(found)}.",
            explain.section(
                "Slots", (f"{slot['Name']} {slot['State']}/{slot['Activity']}" for slot in slots)
            ),
            explain.fault_list(monitor.active_faults),
            explain.telling_lines(monitor.timeline),
        )
    )


def check_absence_means_something(manager: Node, constraint: str, earlier_ads: Sequence[str]) -> None:
    """Refuse an expression that no slot satisfies only because it is mistyped."""
    ads = ask(manager, "condor_status", "-long").strip()
    if ads and not query_slots(manager, f"!isUndefined({constraint}) && !isError({constraint})"):
        raise InvalidInput(
            f"{constraint} is UNDEFINED on every slot, or ERROR, so its absence proves nothing."
        )
    known = attribute_names("\n".join([ads, *earlier_ads]))
    for _, name in references(constraint):
        if name.lower() not in known and not _EXPECTS_UNDEFINED.search(constraint):
            raise InvalidInput(
                f"{name} is UNDEFINED on every slot that the pool has shown, so the absence of {constraint} "
                "proves nothing. If the attribute may be missing, compare it with =?=."
            )
