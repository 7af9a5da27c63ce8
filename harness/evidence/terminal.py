"""Results in the terminal: what went wrong, the figures and the table. Plain where it is not a terminal."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.evidence.result import Result, count_outcomes
from harness.evidence.scrub import Scrubber
from harness.evidence.table import tabulate
from harness.evidence.text import headline, printable

COLOURS = {
    "passed": "green",
    "fixed": "green",
    "reproduced": "cyan",
    "inconclusive": "yellow",
    "unsupported": "yellow",
    "failed": "red",
    "error": "magenta",
}
# In a file or a pipe, no line is folded.
PLAIN_WIDTH = 10_000


@contextmanager
def open_console() -> Iterator[Console]:
    """Open a console on a copy of stdout, since pytest captures the original while a test runs."""
    sys.stdout.flush()
    with open(os.dup(sys.stdout.fileno()), "w", encoding=sys.stdout.encoding, errors="replace") as output:
        width, height = shutil.get_terminal_size() if output.isatty() else (PLAIN_WIDTH, 25)
        # FORCE_COLOR may bring colours into a CI log, but never the live display.
        interactive = None if output.isatty() else False
        yield Console(file=output, width=width, height=height, force_interactive=interactive)


def label(result: Result) -> Text:
    """Give the result's outcome or verdict, in its colour."""
    return Text(printable(result.label), COLOURS.get(result.tone, "dim"))


def print_summary(console: Console, results: Sequence[Result], page: Path | None) -> None:
    """Print what went wrong, what did not run, the figures and the table."""

    def say(*parts: str | Text | tuple[str, str]) -> None:
        console.print(Text.assemble(*parts), soft_wrap=True)

    results = list(map(Scrubber().result, results))
    for result in (result for result in results if result.went_wrong):
        say("\n", label(result), (f": {printable(result.title)}", "bold"))
        say(printable(result.details or result.message))
        for caption, text in (("Run it again", result.rerun), ("Bundle", result.bundle)):
            if text:
                say((f"{caption}: ", "dim"), printable(str(text)))
    left_out = [result for result in results if result.outcome in ("unsupported", "skipped")]
    sections = {
        "not run": [f"{result.title}: {headline(result.message)}" for result in left_out],
        "figures": [f"{result.title}: {line}" for result in results for line in result.figures],
    }
    for title, lines in sections.items():
        if lines:
            say("\n", (title, "bold"), *(f"\n{printable(line)}" for line in lines))
    if results:
        say()
        console.print(result_table(results))
    counts = ", ".join(f"{count} {outcome}" for outcome, count in count_outcomes(results).items() if count)
    say("\n", (counts or "Nothing ran", "bold"), *([". Report: ", str(page)] if page else []))


def result_table(
    results: Sequence[Result], heading: str = "Scenario", cell_text: Callable[[Result], Text] = label
) -> Table:
    """Lay the results out with a row for each test, and a column for each version."""
    model, table = tabulate(results), Table(box=None, pad_edge=False, padding=(0, 1))
    table.add_column(heading, overflow="fold")
    for column in model.columns:
        header = Text.assemble(printable(column.title))
        header.append(f"\n{printable(column.subtitle)}" if column.subtitle else "", "dim not bold")
        table.add_column(header, overflow="fold", min_width=len("inconclusive"))
    for row in model.rows:
        cells = [
            Text("\n").join(Text.assemble(cell_text(r), f" {column.aside(r)}".rstrip()) for r in cell)
            or Text("-")
            for column, cell in zip(model.columns, row.cells, strict=True)
        ]
        name = Text.assemble((printable(row.group), "bold"), " " if row.group else "", printable(row.test))
        table.add_row(name, *cells)
    return table
