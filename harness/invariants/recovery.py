"""Invariants of a pool whose faults are healed, and that has had its time to recover."""

from collections.abc import Iterator

from harness.invariants.history import Breach, History


def leftovers(history: History) -> Iterator[Breach]:
    # A job that has not ended may rightly hold both.
    if not history.state.unfinished:
        for slot in history.state.claims:
            yield Breach(f"{slot} is still claimed, and no job needs it.")
        for sandbox in history.state.sandboxes:
            yield Breach(f"The sandbox {sandbox} is still there, and its job is gone.")


def stalls(history: History) -> Iterator[Breach]:
    for daemon in history.state.silent:
        yield Breach(f"After healing, the {daemon} does not answer.")
    for job in history.state.unfinished:
        yield Breach(f"{job} did not complete after healing.", job)
