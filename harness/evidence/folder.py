"""The folder that holds one run's evidence.

It may hold the user's own files too. So a ledger lists each file that was written with its digest, and only
a file that is listed and unchanged is ever removed or replaced.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from containers.errors import HarnessError, InvalidInput

HTML, JUNIT, JSON = "report.html", "junit.xml", "results.json"
REPORTS = (HTML, JUNIT, JSON)
LEDGER, LOCK = ".condor-chaos-files", ".condor-chaos-lock"
KEEP_DAYS = 14


def default_folder(started: float | None = None) -> Path:
    """Return the folder for the evidence of a run that started then and names no folder of its own."""
    moment = datetime.fromtimestamp(started or time.time(), UTC)
    return _runs() / f"{moment:%Y%m%d-%H%M%S-%f}"


@contextmanager
def open_folder(path: str | os.PathLike[str] | None = None) -> Iterator[Path]:
    """Hold the folder for one run, cleared of an earlier run's evidence. With no path, make a new one."""
    folder = Path(os.path.abspath(path or default_folder()))
    lock = FileLock(folder / LOCK, blocking=False)
    try:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
            _clear(folder)
        except Timeout:
            raise InvalidInput(f"Another run is writing its report to {folder}.") from None
        except OSError as error:
            reason = "It is a file" if folder.is_file() else error.strerror
            raise InvalidInput(f"Cannot use {folder} as the folder for reports: {reason}.") from None
        for name in REPORTS:
            _refuse_if_present(folder / name)
        if folder.parent == _runs():
            remove_old_runs()
        yield folder
    finally:
        lock.release()


def remove_old_runs() -> None:
    """Remove evidence that is older than KEEP_DAYS, from the default place only."""
    for folder in [ledger.parent for ledger in _runs().glob(f"*/{LEDGER}")]:
        with suppress(OSError), FileLock(folder / LOCK, blocking=False):
            if time.time() - (folder / LEDGER).stat().st_mtime > KEEP_DAYS * 86400:
                _clear(folder)
                (folder / LOCK).unlink()
                folder.rmdir()


def new_bundle_folder(folder: Path, title: str) -> Path:
    """Make an empty folder for a bundle, named after the title and numbered if that name is taken."""
    stem = re.sub(r"[^A-Za-z0-9_.+]+", "-", title)[-120:].strip("-.") or "bundle"
    with _write_errors(folder):
        (folder / "bundles").mkdir(parents=True, exist_ok=True)
        for number in count(1):
            bundle = folder / "bundles" / (stem if number == 1 else f"{stem}-{number}")
            with suppress(FileExistsError):
                bundle.mkdir()
                break
    return bundle


def store(folder: Path, files: Mapping[Path, str]) -> None:
    """Write files beneath the folder. Several processes may do so at once."""
    contents = {path: text.encode(errors="replace") for path, text in files.items()}
    with _write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if any(map(os.path.lexists, contents)):
            for path in contents.keys() & _own_files(folder):
                path.unlink()
        for path in contents:
            _refuse_if_present(path)
        rows = ([str(path.relative_to(folder)), _digest(content)] for path, content in contents.items())
        with open(folder / LEDGER, "ab", buffering=0) as ledger:
            ledger.write("".join(f"{json.dumps(row)}\n" for row in rows).encode())
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def _runs() -> Path:
    return user_state_path("condor-chaos") / "runs"


def _clear(folder: Path) -> None:
    for path in _own_files(folder):
        path.unlink()
        with suppress(OSError):  # At the first folder that is not empty.
            for parent in path.relative_to(folder).parents[:-1]:
                (folder / parent).rmdir()
    (folder / LEDGER).unlink(missing_ok=True)


def _own_files(folder: Path) -> set[Path]:
    ledger = folder / LEDGER
    if not ledger.exists():
        return set()
    own = set()
    for line in ledger.read_bytes().splitlines():
        with suppress(OSError, ValueError, TypeError):  # The file is gone, or the line was cut short.
            name, digest = json.loads(line)
            path = folder / name
            if path.resolve().is_relative_to(folder.resolve()) and _digest(path.read_bytes()) == digest:
                own.add(path)
    return own


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _refuse_if_present(path: Path) -> None:
    if os.path.lexists(path):
        raise InvalidInput(
            f"{path} was not written by condor-chaos, or has changed since. Move it, or name another folder."
        )


@contextmanager
def _write_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HarnessError(f"Cannot write to {folder}: {error.strerror}.") from None
