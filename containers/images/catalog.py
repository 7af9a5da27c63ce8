"""The recipes that ship with the package. Imports nothing heavy: the plugin reads it in every run."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from containers.archive import File, packaged
from containers.errors import HarnessError, unknown

REPOSITORY = "condor-chaos"

# Each HTCondor series, and the Debian suite that packages it.
SUITES = {"23.9": "trixie", "25.14": "forky"}
DEFAULT_VERSION = "23.9"


@dataclass(frozen=True)
class Recipe:
    name: str
    suite: str
    parent: "Recipe | None" = None
    donor: "Recipe | None" = None
    """An image that the recipe copies files from."""

    def __str__(self) -> str:
        return f"{self.name} on Debian {self.suite}"

    @cached_property
    def files(self) -> dict[str, File]:
        return packaged(Path(__file__).parent / "recipes" / self.name)

    @cached_property
    def tag(self) -> str:
        """Changes with the recipe's content or its parent's, so that an outdated image is never used."""
        content = repr(([source.tag for source in self.sources], self.files))
        return f"{REPOSITORY}/{self.name}:{self.suite}-{hashlib.sha256(content.encode()).hexdigest()[:12]}"

    @property
    def sources(self) -> "list[Recipe]":
        return [source for source in (self.parent, self.donor) if source]

    @property
    def lineage(self) -> "list[Recipe]":
        return [*(ancestor for source in self.sources for ancestor in source.lineage), self]


def check_version(version: str) -> str:
    if version not in SUITES:
        raise unknown("HTCondor version", version, SUITES)
    return version


def check_reported(node: str, asked: str, reported: str) -> None:
    if not reported.startswith(f"{asked}."):
        raise HarnessError(
            f"{node} was to run HTCondor {asked}, but its daemons report {reported}: "
            "Debian's package has moved on to another series."
        )


def node_recipe(version: str = DEFAULT_VERSION) -> Recipe:
    return Recipe("node", SUITES[check_version(version)])


def htcondor_recipe(version: str) -> Recipe:
    parent = node_recipe(version)
    return Recipe("htcondor", parent.suite, parent)


def samba_recipe() -> Recipe:
    return Recipe("samba", node_recipe().suite, node_recipe())


def member_recipe(version: str) -> Recipe:
    parent = htcondor_recipe(version)
    return Recipe("member", parent.suite, parent, donor=samba_recipe())


def all_recipes(versions: list[str]) -> list[Recipe]:
    """Everything that pools of these versions can need, parents first."""
    leaves = [member_recipe(version) for version in versions]
    return list(dict.fromkeys(recipe for leaf in leaves for recipe in leaf.lineage))
