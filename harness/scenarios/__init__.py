"""The scenarios that ship with the package. Each is a pytest file, and its docstring is its summary."""

import ast
from pathlib import Path

from harness.sites.mitigations import mitigation_file

FOLDER = Path(__file__).parent
BUGS = FOLDER / "bugs"


def scenario_files() -> dict[str, Path]:
    """Give the files by their names on the command line. The folder `bugs` stands for all that it holds."""
    paths = [*sorted(FOLDER.glob("test_*.py")), BUGS, *sorted(BUGS.glob("test_*.py"))]
    return {path.stem.removeprefix("test_").replace("_", "-"): path for path in paths}


def summary(path: Path) -> str:
    """Give the first line of a scenario's docstring."""
    module = path / "__init__.py" if path.is_dir() else path
    return (ast.get_docstring(ast.parse(module.read_text())) or "").partition("\n")[0]


def mitigation(name: str) -> str:
    """Read HTCondor config from the file that the docs offer for copying."""
    return mitigation_file(name).read_text()
