"""The config of an access point's EVENT_LOG, from which all job events are read."""

import re
from collections import defaultdict
from typing import NamedTuple

from containers.errors import InvalidInput
from containers.node import Node

# The subsystems that write job events. The starter does so for local jobs.
WRITERS = ("SCHEDD", "SHADOW", "STARTER", "GRIDMANAGER", "JOB_ROUTER")
FORMAT = ("ISO_DATE", "SUB_SECOND")
# No fault can fill this file's disk.
OWN_FILE = "/run/chaos/events/EventLog"

_KNOBS = rf"EVENT_LOG|(^|\.)(MASTER|{'|'.join(WRITERS)})_ENVIRONMENT$"
_CONFIG_VARIABLE = re.compile(r"""(?i)\b(?:_CONDOR_[\w.]+|CONDOR_CONFIG)=[^\s;'"]*""")
_SETTING = re.compile(r"(?im)^(?:\S+\.)?(EVENT_LOG\w*) @?=(.*)")


class EventLogSettings(NamedTuple):
    """Where the log is and how it rotates. A running shadow would not follow a change in these."""

    path: str
    max_size: str
    max_rotations: str


def event_log_settings(node: Node) -> EventLogSettings:
    """Return what all writers agree on. Config that could hide an event from the harness is refused."""
    values = _values(node)

    def refusal(problem: str) -> InvalidInput:
        return InvalidInput(f"On {node}, {problem}. The harness reads all job events from that log.")

    def agreed(knob: str) -> str:
        if len(values[knob]) > 1:
            found = " and ".join(map(repr, sorted(values[knob])))
            raise refusal(f"{knob} must be the same for all daemons, and is {found}")
        return next(iter(values[knob]), "")

    path, max_size = agreed("EVENT_LOG"), agreed("EVENT_LOG_MAX_SIZE")
    if not path.startswith("/"):
        raise refusal(f"EVENT_LOG is {path or 'empty'}, and must be a full path")
    if {value.lower() for value in values["EVENT_LOG_USE_XML"]} - {"false", "0", ""}:
        raise refusal("EVENT_LOG_USE_XML must be false")
    for options in values["EVENT_LOG_FORMAT_OPTIONS"]:
        if set(options.upper().replace(",", " ").split()) - {"UTC"} != set(FORMAT):
            raise refusal(f"EVENT_LOG_FORMAT_OPTIONS must be {', '.join(FORMAT)}, and is {options!r}")
    return EventLogSettings(path, max_size, "" if max_size == "0" else agreed("EVENT_LOG_MAX_ROTATIONS"))


def prepare_event_log(node: Node) -> EventLogSettings:
    """Check the config, and create the log. Unless it rotates, it is a link to OWN_FILE."""
    path, max_size, _ = settings = event_log_settings(node)
    file = OWN_FILE if max_size == "0" else path
    if (result := node.run(["create-event-log", path, file], check=False)).returncode:
        raise InvalidInput(f"On {node}, EVENT_LOG is {path}: {result.stderr.strip()}.")
    return settings


def _values(node: Node) -> dict[str, set[str]]:
    """Every value that a writer may see for each of the log's knobs, under any prefix such as `SHADOW.`."""
    dump = _dump(node)
    if variables := _CONFIG_VARIABLE.findall(dump):
        dump += _dump(node, *variables)
    values = defaultdict(set)
    for knob, value in _SETTING.findall(dump):
        values[knob.upper()].add(value.strip())
    return values


def _dump(node: Node, *variables: str) -> str:
    result = node.run(["env", *variables, "dump-config", _KNOBS, *WRITERS], check=False)
    if result.returncode:
        raise InvalidInput(f"A daemon on {node} would reject its config: {result.stderr.strip()}")
    return result.stdout
