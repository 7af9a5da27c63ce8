"""Finding a small part of a plan that still breaks the invariant."""

from collections.abc import Callable, Iterator, Sequence

from harness.soak.plan import Plan, Step

FirstToFail = Callable[[Sequence[Plan]], Plan | None]


def shrink(plan: Plan, first_to_fail: FirstToFail) -> Plan:
    """Return the smallest part of the plan that was seen to fail, or else the whole plan."""
    if len(plan.steps) > 1:
        # Every trial costs a pool, so the likeliest come first: one fault alone, from the latest back.
        single = first_to_fail([Plan.of([step]) for step in reversed(plan.steps)])
        if single:
            return single
    while len(plan.steps) > 2:
        smaller = first_to_fail([Plan.of(part) for part in _parts(plan.steps)])
        if not smaller:
            break
        plan = smaller
    return plan


def _parts(steps: Sequence[Step]) -> Iterator[Sequence[Step]]:
    """Yield the last two steps, then all but a half, all but a quarter, and so on to all but one."""
    yield steps[-2:]
    size = len(steps) // 2
    while size:
        for start in range(0, len(steps), size):
            rest = [*steps[:start], *steps[start + size :]]
            if len(rest) > 1 and rest != list(steps[-2:]):
                yield rest
        size //= 2
