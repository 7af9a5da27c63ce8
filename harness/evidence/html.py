"""The HTML report: one file, which loads nothing and runs no script but its own."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from containers.errors import InvalidInput
from harness.evidence.bundle import State, read_bundle
from harness.evidence.chart import chart
from harness.evidence.result import OUTCOMES, Result, count_outcomes
from harness.evidence.table import tabulate
from harness.evidence.text import headline, printable

PAGE = Path(__file__).parent / "page"


@dataclass(frozen=True)
class Section:
    """A section is the part of the page that shows one test."""

    result: Result
    chart: dict[str, Any] | None = None
    state: State | None = None
    missing: Sequence[str] = ()


def html_report(
    folder: Path, results: Sequence[Result], notes: Mapping[str, Sequence[str]], release: str, now: datetime
) -> str:
    """Render the page. The paths of the results' bundles are relative to `folder`."""
    environment = Environment(
        loader=FileSystemLoader(PAGE), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(headline=headline, printable=printable, digest=_digest)
    anchors = {id(result): f"test-{number}" for number, result in enumerate(results, start=1)}
    gravest_first = sorted(results, key=lambda result: OUTCOMES.index(result.outcome))
    return environment.get_template("report.html.j2").render(
        table=tabulate(results),
        counts=count_outcomes(results),
        sections=[_section(folder, result) for result in gravest_first],
        anchor=lambda result: anchors[id(result)],
        notes=notes,
        release=release,
        now=now,
        style=(PAGE / "report.css").read_text(encoding="utf-8"),
        script=(PAGE / "report.js").read_text(encoding="utf-8"),
    )


def _section(folder: Path, result: Result) -> Section:
    if not result.bundle:
        return Section(result, chart(result.outline) if result.outline else None)
    try:
        bundle = read_bundle(folder / result.bundle)
    except InvalidInput as error:  # One lost bundle must not cost the report on all the others.
        return Section(result, missing=[str(error)])
    drawn = chart(bundle.recording, bundle.result.message) if bundle.recording.hosts else None
    return Section(result, drawn, bundle.state, bundle.missing)


def _digest(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
