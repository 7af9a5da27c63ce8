"""The scenario-by-version table, for the terminal and the HTML report alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.evidence.result import Result


@dataclass(frozen=True)
class Column:
    version: str
    reported: str
    """Empty unless all of the column's pools report the same. Then each cell tells its own."""

    @property
    def title(self) -> str:
        return self.reported or self.version or "Outcome"

    @property
    def subtitle(self) -> str:
        return "" if self.version in ("", self.title) else f"asked: {self.version}"

    def aside(self, result: Result) -> str:
        return "" if self.reported else result.reported


@dataclass(frozen=True)
class Row:
    group: str
    test: str
    cells: list[list[Result]]
    """For each column. A test that ran several times has several results."""


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[Row]


def tabulate(results: Sequence[Result]) -> Table:
    """Rows and columns stand in the order of their first results, with each group's rows together."""
    versions: dict[str, set[str]] = {}
    groups: dict[str, dict[str, list[Result]]] = {}
    for result in results:
        versions.setdefault(result.version, set()).update(filter(None, [result.reported]))
        group, test = split_name(result.name)
        groups.setdefault(group, {}).setdefault(test, []).append(result)
    columns = [Column(version, seen.pop() if len(seen) == 1 else "") for version, seen in versions.items()]
    rows = [
        Row(group, test, [[result for result in runs if result.version == version] for version in versions])
        for group, tests in groups.items()
        for test, runs in tests.items()
    ]
    return Table(columns, rows)


def split_name(name: str) -> tuple[str, str]:
    """The group, such as a scenario or a file, and the test. A test's parameters may hold anything."""
    group, found, test = name.partition("::")
    return (group, test) if found and "[" not in group else ("", name)
