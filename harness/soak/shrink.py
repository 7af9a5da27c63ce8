"""Finding a small part of a plan that still breaks the invariant."""

from collections.abc import Callable, Iterator, Sequence

from harness.soak.plan import Plan, Step

FirstToFail = Callable[[Sequence[Plan]], Plan | None]


def shrink(plan: Plan, first_to_fail: FirstToFail) -> Plan:
    """Every trial costs a pool, so the likeliest come first: one fault alone, from the latest back."""
    if len(plan.steps) > 1 and (single := first_to_fail([Plan.of([step]) for step in reversed(plan.steps)])):
        return single
    while len(plan.steps) > 2 and (smaller := first_to_fail([*map(Plan.of, _parts(plan.steps))])):
        plan = smaller
    return plan


def _parts(steps: Sequence[Step]) -> Iterator[Sequence[Step]]:
    """The last two, then all but a half, all but a quarter, and so on to all but one."""
    yield steps[-2:]
    size = len(steps) // 2
    while size:
        for start in range(0, len(steps), size):
            if len(rest := [*steps[:start], *steps[start + size :]]) > 1 and rest != [*steps[-2:]]:
                yield rest
        size //= 2
