"""The parts of a failure message. Pure functions of what was recorded."""

import re
from collections.abc import Iterable, Sequence
from textwrap import indent, shorten

from harness.timeline.timeline import Entry, JobEvent, LogLine, Mark
from harness.timeline.vocabulary import Ad, JobStatus

MAX_EVENTS = 30
LINES_PER_LOG = 4
MAX_LOGS = 6

_TROUBLE = re.compile(
    r"error|fail|denied|cannot|can't|couldn't|could not|unable|not found|refused|timed out|died|"
    r"broken|invalid|on hold|exception|caught signal",
    re.IGNORECASE,
)
# What healthy pools in containers log too.
_ROUTINE = re.compile(
    r"Daemon Log is logging|SharedPortEndpoint: failed to open|DISCARD_SESSION_KEYRING|/usr/bin/mail|"
    r"mailer process|SIOCETHTOOL|safely ignore|Hibernation|unregister|0 failed to load|Success = True|"
    r"Could not read job ClassAd update|FAILURE_MODE|^Backtrace|^\s*(/|condor_)\S+\(|oom_score|"
    r"accountantnew|Query info|cgroup|^Error file:|^RequestsFailed|INVALIDATE_|"
    r"ToE tag|to read update ad|check_recovery_file|rotationality"
)
_ADDRESS_DETAILS = re.compile(r"\?addrs=[^>]*")
_USAGE_DETAILS = re.compile(
    r"\n\s*(\(0\) CPU times|Usr \d|\d+  -  |CondorScratchDir|Partitionable Resources).*", re.DOTALL
)
LINE_PREFIX = re.compile(r"^\S+ \d\d:\S+ (\([^)]*\):? )*")


def section(title: str, lines: Iterable[str]) -> str:
    """Indent the lines under the title, or say that there are none."""
    body = "\n".join(lines)
    return f"{title}:\n{indent(body, '  ')}" if body else f"{title}: none"


def message(*parts: str) -> str:
    """Join the parts that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, parts))


def event_table(events: Sequence[JobEvent], start: int, matched: Sequence[JobEvent], label: str) -> str:
    """List a job's events, marking those that matched and those that came too early to count."""
    marked = {event.position for event in matched}
    keep = MAX_EVENTS // 2
    rows: list[str] = []
    for index, event in enumerate(events):
        if event.position in marked or not keep <= index < len(events) - keep:
            tag = ""
            if event.position in marked:
                tag = label
            elif event.position < start:
                tag = "too early"
            when = event.time.time().isoformat("milliseconds")
            rows.append(f"{tag:9} {when} {event.type:03d} {event.type.name:20} {_gist(event)}".rstrip())
        elif rows[-1] != "...":
            rows.append("...")
    return section(f"Its events ({len(events)})", rows)


def _gist(event: JobEvent) -> str:
    text = _ADDRESS_DETAILS.sub("", event.text.split(maxsplit=4)[-1])
    return shorten(_USAGE_DETAILS.sub("", text), 240, placeholder=" ...")


def job_state(ad: Ad) -> str:
    """Describe the job's status, with its exit and any reason for a hold, vacate or removal."""
    status = JobStatus(ad["JobStatus"])
    lines = [f"Status: {status.name}"]
    if status is JobStatus.COMPLETED:
        if ad.get("ExitBySignal"):
            lines[0] += f", killed by signal {ad.get('ExitSignal')}"
        else:
            lines[0] += f", exit code {ad.get('ExitCode')}"
    for kind in ("Hold", "Vacate", "Remove"):
        if reason := ad.get(f"{kind}Reason"):
            code, subcode = ad.get(f"{kind}ReasonCode"), ad.get(f"{kind}ReasonSubCode", 0)
            lines.append(f"{kind} reason: {reason}" + (f" (code {code}, subcode {subcode})" if code else ""))
    return "\n".join(lines)


def fault_list(active: Iterable[tuple[str, Mark]]) -> str:
    """List the active faults, and when each began."""
    return section("Active faults", (f"{fault}, since {mark.time:%H:%M:%S}" for fault, mark in active))


def is_complaint(line: str) -> bool:
    """Tell whether a log line reports trouble that a healthy pool does not."""
    words = LINE_PREFIX.sub("", line)
    return bool(_TROUBLE.search(words)) and not _ROUTINE.search(words)


def telling_lines(entries: Iterable[Entry]) -> str:
    """List each distinct complaint once, keeping a log's first ones, since they name the cause."""
    complaints: dict[str, dict[str, list[LogLine]]] = {}
    for line in entries:
        if isinstance(line, LogLine) and is_complaint(line.text):
            of_daemon = complaints.setdefault(line.log.partition(".")[0], {})
            wording = re.sub(r"<[^>]*>|\d+", "", LINE_PREFIX.sub("", line.text))
            of_daemon.setdefault(wording, []).append(line)
    rows = []
    # The starter and the shadow are closest to the job.
    for daemon in sorted(complaints, key=lambda log: (log != "StarterLog", log != "ShadowLog"))[:MAX_LOGS]:
        for first, *repeats in list(complaints[daemon].values())[:LINES_PER_LOG]:
            times = f" ({len(repeats) + 1} times)" if repeats else ""
            words = _ADDRESS_DETAILS.sub("", LINE_PREFIX.sub("", first.text))[:300]
            rows.append(f"{first.node} {first.log} {first.time:%H:%M:%S} {words}{times}")
    return section("Complaints in the daemon logs", rows)
