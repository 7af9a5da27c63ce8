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
# The site's real secrets never reach a node. The pool gets throwaway ones.
SKIPPED_FOLDERS = ("passwords.d", "tokens.d", ".git", ".hg", ".svn")
_EDITOR_LOCK = ".#"
_SECRET = re.compile(
    r"(?i)POOL|.*(passw(or)?d|secret|token)([._-]?file)?|.*key[^/]*\.pem|.*\.(key|keytab|p12)"
)
# HTCondor reads every file in config.d, so there the content decides as well as the name.
_HINT_OF_SECRET = re.compile(
    r"(?i)(?!.*(\.conf(ig)?|map)$)(POOL$|.*(passw|secret|token|key|cred|\.p12|\.pfx))"
)
_SHAPE_OF_SECRET = re.compile(rb"\A[\w+/.-]{8,}\s*\Z|^eyJ[\w-]+\.|^-----BEGIN ", re.MULTILINE)
_STATEMENT = re.compile(
    rb"^(\xef\xbb\xbf)?[ \t]*((?i:use|include)\b[\w \t]*:|[\w.]+[ \t]+@?=|[A-Z.]+_[A-Z0-9_.]+=)", re.MULTILINE
)
_LINE_THAT_LOADS = re.compile(rb"\s*(#.*|[\w.]+=.*)?")


@dataclass(frozen=True)
class SiteFile:
    """One of the site's files: where it came from, and what the node gets."""

    source: Path
    file: File
    withheld: bool = False
    """It looks like a secret, so `file` is a stand-in. HTCondor rejects either both or neither."""

    @property
    def lines(self) -> list[str]:
        """The text, split where HTCondor counts a new line."""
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
                target = os.path.normpath(Path(place, path.relative_to(source)))
                in_config_d = not is_stub and os.path.dirname(target) == f"{ETC}/config.d"
                if not is_stub and not in_config_d and _SECRET.fullmatch(path.name):
                    continue
                size += path.stat().st_size
                if len(files) >= MAX_FILES or size > MAX_MEGABYTES << 20:
                    raise InvalidInput(
                        f"With {source}, one node has more than {MAX_FILES} files or {MAX_MEGABYTES} MB. "
                        "Name only its HTCondor config."
                    )
                files[target] = _read_config(path) if in_config_d else _read(path, is_stub)
    except OSError as error:
        raise InvalidInput(f"Cannot read {error.filename}: {error.strerror}.") from None
    return files


def _read(path: Path, is_stub: bool = False) -> SiteFile:
    content = path.read_bytes()
    # A stub is there to be run, and Git on Windows loses its mode.
    runs = path.stat().st_mode & 0o100 or (is_stub and content[:2] == b"#!")
    return SiteFile(path, File(content, 0o755 if runs else 0o644))


def _read_config(path: Path) -> SiteFile:
    """A file in config.d, or a stand-in for it if it is a secret."""
    original = _read(path)
    content = original.file.content
    suspect = _HINT_OF_SECRET.match(path.name) or _SHAPE_OF_SECRET.search(content)
    loads = all(map(_LINE_THAT_LOADS.fullmatch, content.splitlines()))
    if not suspect or _STATEMENT.search(content) or (loads and path.name[0].isdigit()):
        return original
    return SiteFile(path, File(b"" if loads else b"withheld\n"), withheld=True)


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
