"""A recording laid out as lanes, spans and rows, which is all that the report's script has to draw."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from fault_injectors.contract import BEGINS_EFFECT, ENDS_EFFECT
from harness.evidence.recording import RecordedEntry, Recording
from harness.evidence.text import headline
from harness.timeline.explain import is_complaint

# For each test, so that a report stays small enough to open and to attach. The bundle has them all.
MAX_LOG_LINES = 100_000
# With more lanes than fit on the screen, those that the test is about come first.
LANES_IN_VIEW = 14

# A later release may store other kinds.
_KINDS = ("event", "log", "fault")
_STATES = {
    **dict.fromkeys(
        ("SUBMIT", "JOB_EVICTED", "SHADOW_EXCEPTION", "JOB_RECONNECT_FAILED", "JOB_RELEASED"), "idle"
    ),
    **dict.fromkeys(("EXECUTE", "JOB_RECONNECTED", "JOB_UNSUSPENDED"), "running"),
    **dict.fromkeys(("JOB_TERMINATED", "JOB_ABORTED"), ""),
    "JOB_DISCONNECTED": "disconnected",
    "JOB_SUSPENDED": "suspended",
    "JOB_HELD": "held",
}
_SETBACK = re.compile("EVICTED|EXCEPTION|ERROR|FAILED|HELD|ABORTED|DISCONNECTED")


class Span(NamedTuple):
    """A span is a stretch of time that a fault, a job's state or the failed expectation lasted."""

    start: int
    end: int
    kind: str
    text: str


class Row(NamedTuple):
    """A row is one event, log line or fault step, and `lane` is the index of its lane."""

    time: int
    lane: int
    source: str
    text: str
    tone: str


@dataclass
class Lane:
    """A lane shows one host or one job over time."""

    label: str
    detail: str
    spans: list[Span] = field(default_factory=list)
    failed: bool = False


def chart(recording: Recording, message: str = "") -> dict[str, Any]:
    """Lay out the recording for the report's script, in milliseconds since 1970 on the pool's clock."""
    entries, left_out = _thinned(recording)
    times = [entry.time for entry in entries if entry.kind != "log"]
    end = max((_ms(time) for time in [*times, recording.ended] if time), default=0)
    lanes = _lanes(recording, end)
    failure = None
    if recording.failure:
        expectation = headline(message)
        failure = Span(_ms(recording.failure.began), _ms(recording.failure.ended), "failure", expectation)
        if failed := _lane_named_in(expectation, lanes):
            lanes[failed].failed = True
    order = list(lanes)
    if len(order) > LANES_IN_VIEW:
        order.sort(key=lambda key: (not lanes[key].failed, bool(key[1]) or not lanes[key].spans))
    numbers = {key: number for number, key in enumerate(order)}
    rows = [_row(entry, numbers[_lane_of(entry)]) for entry in entries]
    return {
        "lanes": [vars(lanes[key]) for key in order],
        "rows": sorted(rows, key=lambda row: row.time),
        "end": end,
        "failure": failure,
        "left_out": left_out,
    }


def fault_spans(steps: Iterable[RecordedEntry], end: int) -> Iterator[Span]:
    """Yield a span for each time that a fault was in effect. One that strikes once gets a short one."""
    since: dict[str, int] = {}
    for step in steps:
        if step.text.startswith(BEGINS_EFFECT):
            since.setdefault(step.source, _ms(step.time))
        elif step.source in since and step.text.startswith(ENDS_EFFECT):
            yield Span(since.pop(step.source), _ms(step.time), "fault", step.source)
    yield from (Span(start, end, "fault", fault) for fault, start in since.items())


def job_spans(events: Iterable[RecordedEntry], end: int) -> Iterator[Span]:
    """Yield a span for each state that a job's events put it in."""
    changes = [event for event in events if event.event in _STATES]
    ends = [_ms(later.time) for later in changes[1:]] + [end]
    host = ""
    for change, until in zip(changes, ends, strict=False):
        state, host = _STATES[change.event], change.runs_on or host
        if state:
            text = f"running on {host}" if state == "running" and host else state
            yield Span(_ms(change.time), until, state, text)


def _thinned(recording: Recording) -> tuple[list[RecordedEntry], int]:
    """Return the entries to draw, and how many of the oldest log lines are left out."""
    entries = recording.entries
    logs = sorted((n for n, e in enumerate(entries) if e.kind == "log"), key=lambda n: entries[n].time)
    dropped = set(logs[:-MAX_LOG_LINES])
    return [e for n, e in enumerate(entries) if n not in dropped and e.kind in _KINDS], len(dropped)


def _lane_of(entry: RecordedEntry) -> tuple[str, str]:
    """Return the entry's node, and its job if it belongs in a job's lane."""
    return entry.node, entry.source if entry.kind == "event" else ""


def _lanes(recording: Recording, end: int) -> dict[tuple[str, str], Lane]:
    lanes = {(host.name, ""): Lane(host.name, host.htcondor) for host in recording.hosts}
    by_lane: dict[tuple[str, str], list[RecordedEntry]] = {}
    for entry in recording.entries:
        by_lane.setdefault(_lane_of(entry), []).append(entry)
    for (node, job), entries in by_lane.items():
        lane = lanes.setdefault((node, job), Lane(f"job {job}", node) if job else Lane(node, ""))
        steps = (entry for entry in entries if entry.kind == "fault")
        lane.spans += job_spans(entries, end) if job else fault_spans(steps, end)
    return lanes


def _lane_named_in(expectation: str, lanes: Iterable[tuple[str, str]]) -> tuple[str, str] | None:
    """Return the lane that a failure's first line names, unless it fits several."""
    named = []
    if job := re.search(r"\bjob (\d+\.\d+)", expectation):
        named = [key for key in lanes if key[1] == job[1]]
    elif node := re.search(r" on (\S+) within ", expectation):
        named = [key for key in lanes if key == (node[1], "")]
    return named[0] if len(named) == 1 else None


def _row(entry: RecordedEntry, lane: int) -> Row:
    source, text = entry.source, entry.text.rstrip()
    if entry.kind == "event":
        source = entry.event
        tone = "setback" if _SETBACK.search(entry.event) else "event"
    elif entry.kind == "fault":
        source, text, tone = "fault", f"{entry.source}: {text}", "step"
    else:
        tone = "complaint" if is_complaint(text) else "log"
    return Row(_ms(entry.time), lane, source, text, tone)


def _ms(time: datetime) -> int:
    return round(time.timestamp() * 1000)
