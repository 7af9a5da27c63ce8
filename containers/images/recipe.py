"""What an image is built from, and the tag that follows from it."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from containers.archive import File, packaged
from containers.images.local_files import LocalFile

REPOSITORY = "condor-chaos"
# In place of a suite, for what is built on a user's image.
OWN = "own"

RECIPES = Path(__file__).parent / "recipes"
# Scripts that any recipe may copy into its image.
_TOOLS = packaged(RECIPES / "tools", into="tools/sbin")

Inputs = tuple[tuple[str, File | LocalFile], ...]


@dataclass(frozen=True)
class Recipe:
    """A recipe builds one image from the folder recipes/NAME."""

    name: str
    suite: str
    parent: "Recipe | None" = None
    donor: "Recipe | None" = None
    """The recipe copies files from this image."""
    inputs: Inputs = ()
    """These files join the recipe's own, by their path in the build context."""
    base_id: str = ""
    """The build starts from this image on the engine, in place of a parent or Debian's."""
    needs_apt: bool = False
    amd64_only: bool = False
    has_trial: bool = False
    """The recipe can tell in seconds, on the bare base, whether its HTCondor can be had."""
    check_only: bool = False
    """This is such a trial."""

    def __str__(self) -> str:
        base = "your image" if self.suite == OWN else f"Debian {self.suite}"
        return f"{self.name} on {base}"

    @cached_property
    def files(self) -> dict[str, File]:
        return packaged(RECIPES / self.name)

    @property
    def context(self) -> dict[str, File]:
        """The build context holds the recipe's own files, the shared tools and its inputs."""
        inputs = {path: file.read() if isinstance(file, LocalFile) else file for path, file in self.inputs}
        return self.files | _TOOLS | inputs

    @cached_property
    def tag(self) -> str:
        """The tag changes with the recipe's content or its parent's, so an outdated image is never used."""
        extras = filter(None, (self.inputs, self.base_id, self.check_only))
        content = repr(([source.tag for source in self.sources], self.files, _TOOLS, *extras))
        return f"{REPOSITORY}/{self.name}:{self.suite}-{hashlib.sha256(content.encode()).hexdigest()[:12]}"

    @property
    def trial(self) -> "Recipe":
        return replace(self, check_only=True)

    @property
    def sources(self) -> "list[Recipe]":
        return [source for source in (self.parent, self.donor) if source]

    @property
    def lineage(self) -> "list[Recipe]":
        """The lineage lists the recipes that must be built before this one, and then this one."""
        return [*(ancestor for source in self.sources for ancestor in source.lineage), self]
