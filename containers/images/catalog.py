"""The recipes that ship with the package. Imports nothing heavy: the plugin reads it in every run."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from containers.archive import File, packaged
from containers.errors import unknown

REPOSITORY = "condor-chaos"

# Each HTCondor series, and the Debian suite that packages it.
SUITES = {"23.9": "trixie", "25.14": "forky"}
DEFAULT_VERSION = "23.9"


@dataclass(frozen=True)
class Recipe:
    name: str
    suite: str
    parent: "Recipe | None" = None

    def __str__(self) -> str:
        return f"{self.name} on Debian {self.suite}"

    @cached_property
    def files(self) -> dict[str, File]:
        return packaged(Path(__file__).parent / "recipes" / self.name)

    @cached_property
    def tag(self) -> str:
        """Changes with the recipe's content or its parent's, so that an outdated image is never used."""
        content = repr((self.parent and self.parent.tag, self.files))
        return f"{REPOSITORY}/{self.name}:{self.suite}-{hashlib.sha256(content.encode()).hexdigest()[:12]}"

    @property
    def lineage(self) -> "list[Recipe]":
        return [*(self.parent.lineage if self.parent else []), self]


def check_version(version: str) -> str:
    if version not in SUITES:
        raise unknown("HTCondor version", version, SUITES)
    return version


def node_recipe(version: str = DEFAULT_VERSION) -> Recipe:
    return Recipe("node", SUITES[check_version(version)])


def htcondor_recipe(version: str) -> Recipe:
    parent = node_recipe(version)
    return Recipe("htcondor", parent.suite, parent)


def all_recipes(versions: list[str]) -> list[Recipe]:
    """Everything that pools of these versions can need, parents first."""
    leaves = [htcondor_recipe(version) for version in versions]
    return list(dict.fromkeys(recipe for leaf in leaves for recipe in leaf.lineage))
