"""Files on the user's machine that go into an image, known by their content."""

import functools
import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from containers.archive import File
from containers.errors import HarnessError, InvalidInput


@dataclass(frozen=True)
class LocalFile:
    """A local file equals any other with the same content and mode."""

    path: Path = field(repr=False, compare=False)  # The same content elsewhere gives the same image.
    digest: str
    mode: int

    @classmethod
    def at(cls, path: Path) -> Self:
        """Describe the file at `path` as it is now."""
        try:
            status = path.stat()
            digest = _digest(path, (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns))
        except OSError as error:
            raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
        return cls(path, digest, 0o755 if status.st_mode & 0o100 else 0o644)

    def read(self) -> File:
        """Read the file, or raise HarnessError if it has changed since it was described."""
        content = self.path.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.digest:
            raise HarnessError(f"{self.path} changed while its image was being built. Run this again.")
        return File(content, self.mode)


@functools.cache
def _digest(path: Path, _state: tuple[int, ...]) -> str:
    """Every node of every pool asks, so a file is read again only once it has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
