"""The scenario-by-version table, for the terminal and the HTML report alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.evidence.result import Result


@dataclass(frozen=True)
class Column:
    """A column holds the results for one version, as it was asked for."""

    version: str
    reported: str
    """This is empty unless all of the column's pools report the same version."""

    @property
    def title(self) -> str:
        return self.reported or self.version or "Outcome"

    @property
    def subtitle(self) -> str:
        return "" if self.version in ("", self.title) else f"asked: {self.version}"

    def aside(self, result: Result) -> str:
        """Return the version that the result's pool reported, unless the title already shows it."""
        return "" if self.reported else result.reported


@dataclass(frozen=True)
class ResultRow:
    """A row holds one test's results on every version."""

    group: str
    test: str
    cells: list[list[Result]]
    """There is a cell for each column. A test that ran several times has several results."""


@dataclass(frozen=True)
class ResultTable:
    """The table has a row for each test and a column for each version."""

    columns: list[Column]
    rows: list[ResultRow]


def tabulate(results: Sequence[Result]) -> ResultTable:
    """Arrange rows and columns in the order of their first results, with each group's rows together."""
    versions: dict[str, set[str]] = {}
    groups: dict[str, dict[str, list[Result]]] = {}
    for result in results:
        reported = versions.setdefault(result.version, set())
        if result.reported:
            reported.add(result.reported)
        group, test = split_name(result.name)
        groups.setdefault(group, {}).setdefault(test, []).append(result)
    columns = [Column(version, seen.pop() if len(seen) == 1 else "") for version, seen in versions.items()]
    rows = [
        ResultRow(
            group, test, [[result for result in runs if result.version == version] for version in versions]
        )
        for group, tests in groups.items()
        for test, runs in tests.items()
    ]
    return ResultTable(columns, rows)


def split_name(name: str) -> tuple[str, str]:
    """Split a name into its group, such as a scenario or a file, and its test."""
    group, found, test = name.partition("::")
    # A test's parameters may hold "::" too.
    return (group, test) if found and "[" not in group else ("", name)
