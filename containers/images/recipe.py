"""What an image is built from, and the tag that follows from it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from containers.archive import File, packaged
from containers.images.local_files import LocalFile

REPOSITORY = "condor-chaos"
# In place of a suite, for what is built on a user's image.
OWN = "own"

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

    def __str__(self) -> str:
        base = "your image" if self.suite == OWN else f"Debian {self.suite}"
        return f"{self.name} on {base}"

    @cached_property
    def files(self) -> dict[str, File]:
        return packaged(Path(__file__).parent / "recipes" / self.name)

    @property
    def context(self) -> dict[str, File]:
        """The build context holds the recipe's own files and its inputs."""
        inputs = {path: file.read() if isinstance(file, LocalFile) else file for path, file in self.inputs}
        return self.files | inputs

    @cached_property
    def tag(self) -> str:
        """The tag changes with the recipe's content or its parent's, so an outdated image is never used."""
        extras = filter(None, (self.inputs, self.base_id))
        content = repr(([source.tag for source in self.sources], self.files, *extras))
        return f"{REPOSITORY}/{self.name}:{self.suite}-{hashlib.sha256(content.encode()).hexdigest()[:12]}"

    @property
    def sources(self) -> "list[Recipe]":
        return [source for source in (self.parent, self.donor) if source]

    @property
    def lineage(self) -> "list[Recipe]":
        """The lineage lists the recipes that must be built before this one, and then this one."""
        return [*(ancestor for source in self.sources for ancestor in source.lineage), self]
