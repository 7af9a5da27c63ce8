"""Reading a kind of node's files, and deciding where on the node each one goes."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from containers.archive import File
from containers.errors import InvalidInput
from harness.spec.site import NodeKind

MAX_FILES = 5000
MAX_MEGABYTES = 64

ETC = "/etc/condor"
MAIN_FILES = ("condor_config", "condor_config.local")
# The site's real secrets are never read. The pool gets throwaway ones.
SKIPPED_FOLDERS = ("passwords.d", "tokens.d", ".git", ".hg", ".svn")
_EDITOR_LOCK = ".#"
_SECRET = re.compile(
    r"(?i)POOL|.*(passw(or)?d|secret|token)([._-]?file)?|.*key[^/]*\.pem|.*\.(key|keytab|p12)"
)


@dataclass(frozen=True)
class SiteFile:
    source: Path
    file: File

    @property
    def lines(self) -> list[str]:
        return self.file.content.decode("utf-8-sig", errors="replace").split("\n")


def is_tree(folder: Path) -> bool:
    """Whether it stands for /etc/condor rather than for config.d."""
    return any((folder / name).exists() for name in (*MAIN_FILES, "config.d"))


def read_files(kind: NodeKind, folder: Path) -> dict[str, SiteFile]:
    """By their path on the node. A later source replaces an earlier one's file of the same name."""
    placed = [(_place_of(folder / source), folder / source) for source in kind.config]
    placed += [(place.rstrip("/"), folder / source) for place, source in kind.files.items()]
    files: dict[str, SiteFile] = {}
    size = 0
    try:
        for number, (place, source) in enumerate(placed):
            for path in _walk(source, allowed=(folder.resolve(), source.parent.resolve() / source.name)):
                is_stub = number >= len(kind.config)
                if not is_stub and place == ETC and _is_secret(path):
                    continue
                size += path.stat().st_size
                if len(files) >= MAX_FILES or size > MAX_MEGABYTES << 20:
                    raise InvalidInput(
                        f"With {source}, one node has more than {MAX_FILES} files or {MAX_MEGABYTES} MB. "
                        "Name only its HTCondor config."
                    )
                content = path.read_bytes()
                # A stub is there to be run, and Git on Windows loses its mode.
                runs = path.stat().st_mode & 0o100 or (is_stub and content[:2] == b"#!")
                target = os.path.normpath(Path(place, path.relative_to(source)))
                files[target] = SiteFile(path, File(content, 0o755 if runs else 0o644))
    except OSError as error:
        raise InvalidInput(f"Cannot read {error.filename}: {error.strerror}.") from None
    return files


def _is_secret(path: Path) -> bool:
    return path.parent.name != "config.d" and bool(_SECRET.fullmatch(path.name))


def _place_of(source: Path) -> str:
    if source.is_dir():
        return ETC if is_tree(source) else f"{ETC}/config.d"
    return f"{ETC}/{source.name}" if source.name in MAIN_FILES else f"{ETC}/config.d/{source.name}"


def _walk(path: Path, allowed: tuple[Path, ...], above: tuple[Path, ...] = ()) -> Iterator[Path]:
    real = Path(os.path.realpath(path))
    if path.is_symlink() and not any(real.is_relative_to(root) for root in allowed):
        raise InvalidInput(
            f"{path} is a link to {real}, outside the config tree. Name it in pool.toml, or copy it in."
        )
    if real in above:
        raise InvalidInput(f"{path} is a link to a folder that holds it.")
    path.stat()  # Raises for a broken link or a missing path.
    if path.is_file():
        yield path
    elif path.is_dir():
        for entry in sorted(path.iterdir()):
            if entry.name not in SKIPPED_FOLDERS and not entry.name.startswith(_EDITOR_LOCK):
                yield from _walk(entry, allowed, (*above, real))
