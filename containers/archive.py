"""Files on their way into a node, packed so that one command delivers them all."""

import io
import tarfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class File(NamedTuple):
    """A file has its content and permissions here, and gets its path when it is packed."""

    content: bytes
    mode: int = 0o644


def pack(files: Mapping[str, File | None]) -> bytes:
    """Return a tar archive of the files, in which None stands for a folder."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path, file in files.items():
            entry = tarfile.TarInfo(path.lstrip("/"))
            entry.mtime = int(time.time())
            if file is None:
                entry.type, entry.mode = tarfile.DIRTYPE, 0o755
                tar.addfile(entry)
            else:
                entry.size, entry.mode = len(file.content), file.mode
                tar.addfile(entry, io.BytesIO(file.content))
    return archive.getvalue()


def packaged(folder: Path, into: str = "") -> dict[str, File]:
    """Read the files in one of the package's folders as executables, since wheels do not keep modes."""
    return {
        f"{into}/{path.name}": File(path.read_bytes(), 0o755)
        for path in sorted(folder.iterdir())
        if path.is_file()
    }
