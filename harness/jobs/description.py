"""Submit descriptions: writing one from keywords, and gathering a user's own with its inputs."""

import codecs
import os
import re
from collections.abc import Mapping
from pathlib import Path

from containers.archive import File
from containers.errors import InvalidInput

MAX_FILES = 20_000
MAX_MEGABYTES = 256

DEFAULTS = {"log": "job.log", "output": "$(Cluster).$(Process).out", "error": "$(Cluster).$(Process).err"}
# Other names for those commands, which a default must not override.
_ALIASES = {"userlog": "log", "stdout": "output", "stderr": "error"}


def with_usual(usual: Mapping[str, object], commands: Mapping[str, object]) -> dict[str, object]:
    """The commands over those that every job of the pool needs. Requirements add up."""
    own = {name.lower(): value for name, value in commands.items()}
    merged = {name: value for name, value in usual.items() if name.lower() not in own} | dict(commands)
    for name, value in usual.items():
        if name.lower() == "requirements" and own.get("requirements"):
            merged = {key: text for key, text in merged.items() if key.lower() != "requirements"}
            merged["requirements"] = f"({value}) && ({own['requirements']})"
    return merged


def describe(commands: Mapping[str, object], count: int) -> str:
    """Return a submit description that queues `count` jobs with these commands."""
    given = {_ALIASES.get(name.lower(), name.lower()) for name in commands}
    defaults = {name: value for name, value in DEFAULTS.items() if name not in given}
    lines = [_line(name, value) for name, value in {**defaults, **commands}.items() if value is not None]
    return "\n".join([*lines, f"queue {count}", ""])


def _line(name: str, value: object) -> str:
    if not re.fullmatch(r"\+?[A-Za-z_][\w.]*", name) or name.lower() == "queue":
        raise InvalidInput(f"{name!r} is not a submit command. To queue several jobs, use submit_many.")
    text = _text(name.lower(), value)
    if re.search(r"[\r\n\0]", text):
        raise InvalidInput(f"The value of {name} has a line break, which a submit description cannot hold.")
    _check_utf8(text, f"The value of {name}")
    # A final backslash would swallow the next line, so an empty macro follows it.
    return f"{name} = {text}" + ("$(CONDOR_CHAOS_NOTHING)" if text.rstrip().endswith("\\") else "")


def _check_utf8(text: str, what: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InvalidInput(f"{what} is not UTF-8: {text!r}.") from None


def _text(name: str, value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return quote_words(list(map(str, value))) if name == "arguments" else ", ".join(map(str, value))
    if isinstance(value, Mapping):
        return quote_words([f"{variable}={content}" for variable, content in value.items()])
    return str(value)


def quote_words(words: list[str]) -> str:
    """HTCondor's double-quoted syntax for arguments and environment, in which a quote is written twice."""
    quoted = " ".join("'" + word.replace("'", "''") + "'" for word in words)
    return '"' + quoted.replace('"', '""') + '"'


def gather(path: Path, folder: Path) -> dict[str, File | None]:
    """All that is in the folder, but for hidden folders. Only HTCondor could tell which files a job needs."""
    _check_utf8(str(path.relative_to(folder)), "The name of the file to submit")
    try:
        with path.open("rb") as description:
            if description.read(3).startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise InvalidInput(
                    f"{path} starts with a byte order mark, which HTCondor misreads. Save it as plain UTF-8."
                )
        return {
            str(entry.relative_to(folder)): None if entry.is_dir() else _read(entry)
            for entry in _contents(folder, wanted=path)
        }
    except OSError as error:
        raise InvalidInput(f"Cannot read {error.filename}: {error.strerror}.") from None


def _contents(folder: Path, wanted: Path) -> list[Path]:
    entries: list[Path] = []
    size = 0
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name[0] != "." or wanted.is_relative_to(Path(parent, name))]
        regular = [Path(parent, name) for name in files if Path(parent, name).is_file()]
        entries += [*(Path(parent, name) for name in folders), *regular]
        size += sum(file.stat().st_size for file in regular)
        if len(entries) > MAX_FILES or size > MAX_MEGABYTES << 20:
            raise InvalidInput(
                f"{folder} is copied to the access point, and holds more than {MAX_FILES} files or "
                f"{MAX_MEGABYTES} MB. Give {wanted.name} and its inputs a folder of their own."
            )
    return entries


def _read(path: Path) -> File:
    return File(path.read_bytes(), 0o755 if path.stat().st_mode & 0o100 else 0o644)
