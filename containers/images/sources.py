"""Where a node's HTCondor comes from. A source is one string: `KIND:TARGET,option=value,...`."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from containers.errors import InvalidInput, unknown


@dataclass(frozen=True)
class DebianBuild:
    """HTCondor is one exact version of Debian's package."""

    suite: str
    version: str
    snapshot: str
    """The suite had that version at this time, written as in the snapshot archive's URLs."""


# What each name means, for good. Each time is a little after the date of a Release file that lists the build:
# 2026-11-21 09:15 for Debian 13.8, and 2026-10-30 08:08 for testing, which gets a new one every six hours.
BUILDS = {
    "23.9": DebianBuild("trixie", "23.9.6+dfsg-2.1+b10", "20261123T000000Z"),
    "25.14": DebianBuild("forky", "25.14.1+dfsg-1", "20261030T140000Z"),
}
SUITES = {name: build.suite for name, build in BUILDS.items()}
DEFAULT_VERSION = "23.9"
DEFAULT_SUITE = "trixie"
# The first HTCondor with the Python module htcondor2.
OLDEST_SERIES = (23, 4)

# From "getting-htcondor/from-our-repositories" in HTCondor's manual.
RELEASES = "https://htcss-downloads.chtc.wisc.edu/repo"
_DEBIAN_RELEASES = {"12": "bookworm", "13": "trixie", "14": "forky"}

_FORMS = "debian:SUITE, apt:URL, release:SERIES, debs:FOLDER or image:NAME"
_URL = re.compile(r"https?://")


@dataclass(frozen=True)
class DebianSuite:
    """HTCondor comes from Debian's own package in this suite, whichever version that is."""

    suite: str


@dataclass(frozen=True)
class AptRepository:
    """HTCondor comes from an apt repository, at a given version."""

    suite: str
    line: str
    """This follows `deb` in sources.list."""
    key: Path | str
    """The signing key is a file or a URL."""
    version: str


@dataclass(frozen=True)
class DebFolder:
    """HTCondor comes from a folder of .deb files."""

    suite: str
    debs: tuple[Path, ...]


@dataclass(frozen=True)
class OwnImage:
    """HTCondor is already installed in the user's image."""

    name: str


Origin = DebianBuild | DebianSuite | AptRepository | DebFolder | OwnImage


@dataclass(frozen=True)
class Source:
    """A source says where HTCondor comes from, and which files are laid over it."""

    origin: Origin
    promised: str
    """The version that the daemons report must begin with this. It is empty if the source names none."""
    patches: tuple[Path, ...]


def parse_source(text: str) -> Source:
    """Read a source or a version's name, or raise InvalidInput that names the mistake."""
    kind, target, pairs = _split(text)
    if kind not in _KINDS or (not kind and target not in SUITES):
        raise InvalidInput(f"{unknown('HTCondor version', text, SUITES)} A source is {_FORMS}.")
    read, allowed = _KINDS[kind]
    options: dict[str, str] = {}
    try:
        if not target:
            raise InvalidInput(f"Nothing follows {kind}:.")
        for name, value in pairs:
            if name not in (*allowed, "patch"):
                raise unknown("option", name, (*allowed, "patch"))
            if not value or (name in options and name != "patch"):
                raise InvalidInput(f"{name}= takes one value.")
            options[name] = value
        origin, promised = read(target, options)
        return Source(origin, promised, tuple(_patch(value) for name, value in pairs if name == "patch"))
    except InvalidInput as error:
        raise InvalidInput(f"In the HTCondor source {text!r}: {error}") from None


def anchor_source(text: str, folder: str | os.PathLike[str]) -> str:
    """Return the same source, unchecked, with its relative paths starting at `folder`."""

    def anchored(path: str) -> str:
        if not path or _URL.match(path):
            return path
        return str(Path(folder).absolute() / os.path.expanduser(path))

    kind, target, pairs = _split(text)
    if kind == "debs":
        target = anchored(target)
    parts = [f"{kind}:{target}" if kind else target]
    for name, value in pairs:
        parts.append(f"{name}={anchored(value) if name in ('key', 'patch') else value}")
    return ",".join(parts)


def _split(text: str) -> tuple[str, str, list[tuple[str, str]]]:
    # Only a comma before `name=` separates, so that paths may hold commas.
    head, *options = re.split(r",(?=[a-z]+=)", text)
    pairs = [(name, value) for name, _, value in (option.partition("=") for option in options)]
    if head.startswith(("/", "./", "../", "~")):
        return "debs", head, pairs
    kind, colon, target = head.partition(":")
    return (kind, target, pairs) if kind and colon else ("", head, pairs)


def _series(target: str, options: dict[str, str]) -> tuple[Origin, str]:
    build = BUILDS[target]
    return build, build.version.partition("+")[0]


def _debian(target: str, options: dict[str, str]) -> tuple[Origin, str]:
    return DebianSuite(_suite(target)), ""


def _apt(target: str, options: dict[str, str]) -> tuple[Origin, str]:
    for name in ("key", "version"):
        if name not in options:
            raise InvalidInput(f"{name}= is missing. Write apt:URL,key=FILE,version=VERSION.")
    version = re.fullmatch(r"(?:\d+:)?(\d+(?:\.\d+){0,2})[\w.+~-]*", options["version"], re.ASCII)
    if not version:
        raise InvalidInput(f"{options['version']!r} is not a package version, such as 25.0.3.")
    suite = _suite(options.get("suite", DEFAULT_SUITE))
    dist = _word(options.get("dist", suite), r"[\w./-]+", "a distribution's name")
    component = _word(options.get("component", "main"), r"[\w./-]+", "a component's name")
    # A flat repository, whose dist ends in a slash, has no components.
    line = f"{_url(target)} {dist}" + ("" if dist.endswith("/") else f" {component}")
    key = _url(options["key"]) if _URL.match(options["key"]) else _path(options["key"], "file", Path.is_file)
    return AptRepository(suite, line, key, version[0]), version[1]


def _release(target: str, options: dict[str, str]) -> tuple[Origin, str]:
    if not (release := re.fullmatch(r"(\d+)\.(?:x|(\d+)(?:\.\d+)?)", target, re.ASCII)):
        raise InvalidInput(f"{target!r} is not a series or a release, such as 25.0, 25.x or 25.0.3.")
    # X.x is the last series of X.
    if (int(release[1]), int(release[2] or 99)) < OLDEST_SERIES:
        raise InvalidInput(
            "Nodes need the Python module htcondor2, which HTCondor has from 23.4 on. "
            "Take release:23.x, release:24.0 or later."
        )
    channel = f"{release[1]}.{'0' if release[2] == '0' else 'x'}"
    settings = {
        "key": f"{RELEASES}/keys/HTCondor-{channel}-Key",
        "version": target.removesuffix(".x"),
        # The only Debian release that every version from 23.4 to 25.x was built for.
        "suite": "bookworm",
    }
    return _apt(f"{RELEASES}/debian/{channel}", settings | options)


def _debs(target: str, options: dict[str, str]) -> tuple[Origin, str]:
    folder = _path(target, "folder", Path.is_dir)
    debs = tuple(path for path in sorted(folder.glob("*.deb")) if "-dbgsym_" not in path.name)
    names = [path.name for path in debs if path.name.startswith("condor_")]
    if len(names) != 1:
        raise InvalidInput(f"{folder} must hold one condor_*.deb, and holds {', '.join(names) or 'none'}.")
    return DebFolder(_suite(options.get("suite") or _likely_suite(names[0])), debs), ""


def _likely_suite(file_name: str) -> str:
    built_for = re.search(r"deb(\d+)", file_name)
    if built_for and built_for[1] in _DEBIAN_RELEASES:
        return _DEBIAN_RELEASES[built_for[1]]
    packaged = (suite for series, suite in SUITES.items() if file_name.startswith(f"condor_{series}."))
    return next(packaged, DEFAULT_SUITE)


def _image(target: str, options: dict[str, str]) -> tuple[Origin, str]:
    return OwnImage(_word(target, r"\w[\w.:/@-]*", "an image's name")), ""


def _patch(text: str) -> Path:
    path = _path(text, "file or folder", Path.exists)
    if not path.is_file() and not any(entry.is_file() for entry in path.rglob("*")):
        raise InvalidInput(f"{path} holds no file, so it would patch nothing.")
    return path


def _suite(text: str) -> str:
    return _word(text, r"[a-z]+", "a Debian suite, such as trixie")


def _url(text: str) -> str:
    _word(text, r"https?://[\w.:@%/+~=-]+", "an http or https URL")
    if "@" in urlsplit(text).netloc:
        raise InvalidInput("A URL cannot hold a login, since sources are shown in test ids and reports.")
    return text


def _word(text: str, pattern: str, meaning: str) -> str:
    if not re.fullmatch(pattern, text, re.ASCII):
        raise InvalidInput(f"{text!r} is not {meaning}.")
    return text


def _path(text: str, kind: str, is_there: Callable[[Path], bool]) -> Path:
    path = Path(os.path.expanduser(text)).absolute()
    try:
        if is_there(path):
            return path
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    raise InvalidInput(f"There is no {kind} {path}.")


# How each kind is read, and its options. Every kind also takes `patch`.
_KINDS: dict[str, tuple[Callable[[str, dict[str, str]], tuple[Origin, str]], tuple[str, ...]]] = {
    "": (_series, ()),
    "debian": (_debian, ()),
    "apt": (_apt, ("key", "version", "suite", "dist", "component")),
    "release": (_release, ("key", "suite")),
    "debs": (_debs, ("suite",)),
    "image": (_image, ()),
}
