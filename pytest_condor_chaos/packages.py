"""Telling our top-level packages from a project's own of the same names, without importing either."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("harness", "containers", "fault_injectors")


class Shadowed(Exception):
    """The run needs our packages, and one of their names stands for the project's own."""


def are_in_use() -> bool:
    """Tell whether anything has imported one of our packages, and the others can be imported too."""
    return any(name in sys.modules for name in PACKAGES) and all(map(_is_ours, PACKAGES))


def check_not_shadowed() -> None:
    """Raise if importing our packages would give something else."""
    for name in PACKAGES:
        if not _is_ours(name):
            place = getattr(_spec(name), "origin", None) or "another module"
            raise Shadowed(
                f"condor-chaos needs its own package `{name}`, and here that name stands for {place}. "
                "Rename that, or run the pool tests from a folder where it is not on Python's path."
            )


def _is_ours(name: str) -> bool:
    """Ours lie beside this package, both in a checkout and once installed."""
    folders = getattr(_spec(name), "submodule_search_locations", None) or ()
    return any(Path(folder).with_name(__package__).is_dir() for folder in folders)


def _spec(name: str) -> ModuleSpec | None:
    if name in sys.modules:  # It may be a test's stand-in, which find_spec would raise for.
        return getattr(sys.modules[name], "__spec__", None)
    return find_spec(name)
