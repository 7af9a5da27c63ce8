"""A timeline as it is stored: plain data that outlives its pool. docs/evidence.md fixes these fields."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class RecordedHost:
    """One node of the pool."""

    name: str
    hostname: str = ""
    address: str = ""
    htcondor: str = ""
    daemons: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class RecordedEntry:
    """One line of timeline.jsonl."""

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
    """A pool's nodes, and what happened on them."""

    hosts: list[RecordedHost]
    entries: list[RecordedEntry]
    ended: datetime | None = None
    failure: Failure | None = None
