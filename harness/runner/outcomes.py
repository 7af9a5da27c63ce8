"""The one map from an exception to an outcome, and from outcomes to an exit status."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import Literal

from containers.errors import InvalidInput, Unsupported

# The outcomes that an exception can stand for. Reports show bad input as the error that it is a kind of.
Ending = Literal["passed", "failed", "bad input", "error", "unsupported"]


class Status(IntEnum):
    """What the commands exit with."""

    OK = 0
    POOL_MISBEHAVED = 1
    BAD_INPUT = 2
    HARNESS_FAILED = 3
    INTERRUPTED = 130


def ending_of(error: BaseException | None, failures: tuple[type[BaseException], ...] = ()) -> Ending:
    """Tell what it means to raise this. Only an assertion, or one of `failures`, blames the pool."""
    if error is None:
        return "passed"
    errors = list(_leaves(error))
    if all(isinstance(leaf, Unsupported) for leaf in errors):
        return "unsupported"
    if all(isinstance(leaf, InvalidInput) for leaf in errors):
        return "bad input"
    return "failed" if all(isinstance(leaf, (AssertionError, *failures)) for leaf in errors) else "error"


def exit_status(outcomes: Iterable[str], *, all_must_run: bool = False) -> Status:
    """The gravest outcome decides, and a run in which nothing passed has not passed.

    With `all_must_run`, what this machine cannot run must not look like something that the pool passed.
    """
    seen = set(outcomes)
    if "error" in seen or (all_must_run and "unsupported" in seen):
        return Status.HARNESS_FAILED
    if "bad input" in seen:
        return Status.BAD_INPUT
    if "failed" in seen:
        return Status.POOL_MISBEHAVED
    return Status.OK if seen & {"passed", "xfailed"} else Status.HARNESS_FAILED


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from _leaves(inner)
    else:
        yield error
