"""What can go wrong on the harness's side. None of these is a test's verdict on the pool."""

import difflib
from collections.abc import Iterable


class HarnessError(Exception):
    """The harness could not do its part."""


class InvalidInput(HarnessError, ValueError):
    """The caller asked for something that cannot be done as asked."""


class StartFailed(HarnessError):
    """A daemon ended or never joined. A test cannot begin; for `check`, this is the verdict."""


class NothingToHit(HarnessError):
    """A fault found no process or connection to act on."""


class CommandFailed(HarnessError):
    """A command on a node exited with a status other than 0."""


class CommandTimedOut(HarnessError):
    """A command on a node outlived its time limit and was killed."""


class Unsupported(Exception):
    """This machine lacks something that the test needs."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InvalidInput:
    """The error for a name that is not among the known ones."""
    choices = list(known)
    close = difflib.get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    listed = ", ".join(choices if len(choices) <= 20 else [*choices[:19], "...", choices[-1]])
    return InvalidInput(f"Unknown {kind} {name!r}.{hint} Known: {listed or 'none'}.")
