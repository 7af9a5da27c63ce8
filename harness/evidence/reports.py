"""The three reports of a run: for people, for CI and for scripts."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from harness.evidence.folder import HTML, JSON, JUNIT, store
from harness.evidence.html import html_report
from harness.evidence.junit import junit_xml
from harness.evidence.result import Result, count_outcomes
from harness.evidence.scrub import Scrubber

# The version of results.json. Adding a field does not change it.
FORMAT = 1


def write_reports(
    folder: str | os.PathLike[str],
    results: Iterable[Result],
    notes: Mapping[str, Sequence[str]] | None = None,
) -> Path:
    """Write the reports, and return the HTML report's path. `notes` are lists of lines by their titles."""
    root, scrub = Path(os.path.abspath(folder)), Scrubber()
    clean = [scrub.result(result) for result in results]
    clean_notes = {title: scrub.each(lines) for title, lines in (notes or {}).items()}
    release, now = version("condor-chaos"), datetime.now(UTC)
    # Relative paths still hold once the folder has been downloaded from CI.
    portable = [_relative_to(root, result) for result in clean]
    summary = {
        "format": FORMAT,
        "condor_chaos": release,
        "written": now.isoformat(timespec="seconds"),
        "counts": count_outcomes(clean),
        "results": [r.as_json() | {"bundle": str(r.bundle) if r.bundle else None} for r in portable],
        "notes": clean_notes,
    }
    files = {
        root / HTML: html_report(root, portable, clean_notes, release, now),
        root / JUNIT: junit_xml(portable),
        root / JSON: json.dumps(summary, indent=2) + "\n",
    }
    store(root, files)
    return root / HTML


def _relative_to(root: Path, result: Result) -> Result:
    if not result.bundle:
        return result
    return replace(result, bundle=Path(os.path.relpath(result.bundle, root)))
