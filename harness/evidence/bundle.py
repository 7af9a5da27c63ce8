"""A bundle's format on disk. Users keep bundles, so every format that was ever released must still open."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from containers.errors import InvalidInput
from harness.evidence.folder import new_bundle_folder, store
from harness.evidence.recording import Failure, RecordedEntry, RecordedHost, Recording
from harness.evidence.result import Result
from harness.spec.tables import parse_data

# Adding a field or a file keeps the format. Changing or dropping one takes a new number.
FORMAT = 1
MANIFEST, TIMELINE = "bundle.json", "timeline.jsonl"


@dataclass(frozen=True)
class State:
    """When the ads, config and processes were read."""

    time: datetime
    active_faults: list[str]


@dataclass(frozen=True)
class Bundle:
    """A test's result with what was recorded of its pool, and what could not be read."""

    result: Result
    recording: Recording
    state: State | None = None
    missing: Sequence[str] = ()


@dataclass(frozen=True)
class _Manifest:
    format: int
    condor_chaos: str
    result: Result
    nodes: list[RecordedHost]
    ended: datetime | None
    failure: Failure | None
    state: State | None
    missing: list[str]


_MANIFEST, _ENTRY = TypeAdapter(_Manifest), TypeAdapter(RecordedEntry)


def write_bundle(folder: Path, bundle: Bundle, files: Mapping[str, str]) -> Path:
    """Everything must have been scrubbed. The bundle gets a folder of its own beneath `folder`."""
    recording = bundle.recording
    manifest = _Manifest(
        FORMAT,
        version("condor-chaos"),
        bundle.result,
        recording.hosts,
        recording.ended,
        recording.failure,
        bundle.state,
        list(bundle.missing),
    )
    fields = _MANIFEST.dump_python(manifest, mode="json", exclude={"result"})
    rows = (_ENTRY.dump_python(entry, mode="json", exclude_defaults=True) for entry in recording.entries)
    texts = {
        **files,
        **_logs(recording),
        TIMELINE: "".join(f"{json.dumps(row)}\n" for row in rows),
        MANIFEST: json.dumps(fields | {"result": bundle.result.as_json()}, indent=2) + "\n",
    }
    path = new_bundle_folder(folder, bundle.result.title)
    store(folder, {path / name: text for name, text in texts.items()})
    return path


def read_bundle(path: str | os.PathLike[str]) -> Bundle:
    """Return the bundle in this folder, whichever release wrote it."""
    folder = Path(os.path.abspath(path))
    try:
        fields = _parse((folder / MANIFEST).read_text("utf-8-sig"), folder / MANIFEST)
        _check_format(folder, fields)
        manifest = _MANIFEST.validate_python(fields)
        timeline = folder / TIMELINE
        with timeline.open(encoding="utf-8-sig") as lines:
            entries = [_ENTRY.validate_python(_parse(line, timeline)) for line in lines]
    except OSError as error:
        raise InvalidInput(f"{folder} is not a bundle. {error.filename}: {error.strerror}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InvalidInput(f"The bundle {folder} is damaged. {place}: {first['msg']}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"The bundle {folder} is damaged: it is not UTF-8 text.") from None
    recording = Recording(manifest.nodes, entries, manifest.ended, manifest.failure)
    return Bundle(replace(manifest.result, bundle=folder), recording, manifest.state, manifest.missing)


def _parse(text: str, path: Path) -> Any:
    try:
        return parse_data(text, "JSON", path)
    except InvalidInput as error:
        raise InvalidInput(f"The bundle is damaged: it holds invalid JSON. {error}") from None


def _check_format(folder: Path, fields: Any) -> None:
    found = fields.get("format") if isinstance(fields, dict) else None
    if not isinstance(found, int):
        raise InvalidInput(f"{folder} is not a bundle: its {MANIFEST} names no format.")
    if found > FORMAT:
        raise InvalidInput(
            f"The bundle {folder} has format {found}, and this release reads up to {FORMAT}. "
            "Upgrade condor-chaos."
        )


def _logs(recording: Recording) -> dict[str, str]:
    """From the timeline, which also holds what has been rotated away or lay on a node that has died."""
    logs = defaultdict(list)
    for entry in recording.entries:
        if entry.kind == "log":
            logs[f"nodes/{entry.node}/logs/{entry.source}"].append(f"{entry.text}\n")
        elif entry.kind == "event":
            logs[f"nodes/{entry.node}/events.log"].append(f"{entry.text.rstrip()}\n...\n")
    return {name: "".join(lines) for name, lines in logs.items()}
