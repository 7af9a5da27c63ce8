"""The scenarios that ship with the package. Each is a pytest file, and its docstring is its summary."""

import ast
from pathlib import Path

FOLDER = Path(__file__).parent


def scenario_files() -> dict[str, Path]:
    """By the name that the command line takes."""
    return {
        path.stem.removeprefix("test_").replace("_", "-"): path for path in sorted(FOLDER.glob("test_*.py"))
    }


def summary(path: Path) -> str:
    return (ast.get_docstring(ast.parse(path.read_text())) or "").partition("\n")[0]


def mitigation(name: str) -> str:
    """HTCondor config, from the file that the docs offer for copying."""
    return (FOLDER / "mitigations" / f"{name}.conf").read_text()
