"""A timeline as it is stored: plain data that outlives its pool. docs/evidence.md fixes these fields."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Host:
    name: str
    hostname: str = ""
    address: str = ""
    htcondor: str = ""
    daemons: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Entry:
    kind: str
    """One of event, log and fault."""
    time: datetime
    node: str
    source: str
    """The job's id, the log's name or the fault."""
    text: str = ""
    event: str = ""
    runs_on: str = ""


@dataclass(frozen=True)
class Failure:
    """When the test went wrong. For an expectation, `began` is when it started to wait."""

    began: datetime
    ended: datetime


@dataclass(frozen=True)
class Recording:
    hosts: list[Host]
    entries: list[Entry]
    ended: datetime | None = None
    failure: Failure | None = None
