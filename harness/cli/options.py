"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ReportFolder = Annotated[
    Path | None,
    typer.Option("--chaos-report", metavar="DIR", help="Where the reports go. Default: a new folder."),
]
