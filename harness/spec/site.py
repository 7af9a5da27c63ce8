"""A site's tables in pool.toml: [node.NAME], [job] and [check]."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictInt, model_validator

from containers.images.catalog import check_version
from harness.spec.tables import Table

MAX_HOSTS = 500
MAX_KINDS = 50
OUTSIDER = "outsider"
SERVERS = ("dc1", "dc2", "fs", OUTSIDER)

# The last is the pools' own space: see containers/network.py.
_UNUSABLE = [IPv4Network(net) for net in ("0.0.0.0/8", "127.0.0.0/8", "224.0.0.0/3", "198.18.0.0/15")]


def is_usable(address: IPv4Address) -> bool:
    """Tell whether a site's host can have that address."""
    return not any(address in network for network in _UNUSABLE)


def _hostname(name: str) -> str:
    if not re.fullmatch(r"(?![\d.]+$)[A-Za-z0-9][A-Za-z0-9_-]*(\.[A-Za-z0-9_-]+)*", name) or len(name) > 63:
        raise ValueError(f"{name!r} is not a host name of up to 63 letters, digits, dots and hyphens.")
    return name


def _knob(name: str) -> str:
    if not re.fullmatch(r"\w[\w.]*", name, re.ASCII):
        raise ValueError(f"{name!r} is not the name of a config knob.")
    return name.upper()


def _knob_value(value: object) -> object:
    if isinstance(value, Mapping):
        raise ValueError('Write a knob that has a dot in quotes, as "STARTD.KNOB".')
    if isinstance(value, str) and re.search(r"[\r\n]|\\\s*$", value):
        raise ValueError("Write the value on one line.")
    return str(value).lower() if isinstance(value, bool) else str(value) if isinstance(value, int) else value


def _full_path(path: str) -> str:
    if not path.startswith("/") or ".." in path.split("/"):
        raise ValueError(f"{path!r} is not a full path on the node.")
    return path


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | Path) else value


Hostname = Annotated[str, AfterValidator(_hostname)]
SubmitCommands = dict[str, str | StrictInt | StrictBool | list[str]]
Count = Annotated[StrictInt, Field(ge=0)]
Seconds = Annotated[StrictInt, Field(ge=1, le=86_400)]


class NodeKind(Table):
    """One [node.NAME]: a host, or `count` hosts that are alike."""

    hostname: Hostname
    aliases: Annotated[tuple[Hostname, ...], BeforeValidator(_as_list)] = ()
    address: IPv4Address | None = None
    count: Annotated[StrictInt, Field(ge=1, le=MAX_HOSTS)] = 1
    htcondor: Annotated[str, AfterValidator(check_version)] | None = None
    config: Annotated[tuple[Path, ...], BeforeValidator(_as_list)] = ()
    keep_packaged: StrictBool = False
    files: dict[Annotated[str, AfterValidator(_full_path)], Path] = Field(default_factory=dict)
    override: dict[Annotated[str, AfterValidator(_knob)], Annotated[str, BeforeValidator(_knob_value)]] = (
        Field(default_factory=dict)
    )
    token_identity: str | None = None
    submit: SubmitCommands = Field(default_factory=dict)
    """What a check's job needs on this kind, besides [job]."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.address and not is_usable(self.address):
            raise ValueError(f"{self.address} cannot be a host's address.")
        return self


class TestJob(Table):
    """What a job needs to get past the site's policy."""

    __test__ = False

    user: str | None = None
    submit: SubmitCommands = Field(default_factory=dict)


class Limits(Table):
    """What a drill may cost. None is no limit."""

    lost: Count = 0
    attempts: Annotated[StrictInt, Field(ge=1, le=1000)] = 20
    reruns: Count | None = None
    held: Count | None = None
    # A job whose startd died waits out its lease, which is 2400 s by default.
    recovery: Seconds = 3600


class CheckSettings(Table):
    """The [check] table."""

    drills: tuple[str, ...] | None = None
    outage: Seconds = 900
    limits: Limits = Limits()
    accept: dict[str, Annotated[str, Field(pattern=r"\S")]] = Field(default_factory=dict)
    """The reason for each accepted finding, by its id."""


@dataclass(frozen=True)
class SiteHost:
    """One of the hosts that a [node.NAME] stands for."""

    name: str
    kind: str
    hostnames: tuple[str, ...]
    """The full name, then the short one and any aliases."""
    address: IPv4Address | None


def hosts_of(kinds: Mapping[str, NodeKind]) -> dict[str, SiteHost]:
    """Give the hosts by the names that a test uses. Raise ValueError where two hosts would be confused."""
    if len(kinds) > MAX_KINDS or sum(kind.count for kind in kinds.values()) > MAX_HOSTS:
        raise ValueError(
            f"A site may have {MAX_KINDS} kinds of node and {MAX_HOSTS} hosts. One or two of a kind do."
        )
    hosts = []
    for key, kind in kinds.items():
        if not re.fullmatch(r"[a-z][a-z0-9_-]{0,11}", key) or key in (*SERVERS, "all"):
            raise ValueError(
                f"{key!r} cannot be a node's name: use up to 12 small letters, digits and hyphens, "
                f"and none of all, {', '.join(SERVERS)}."
            )
        for index in range(kind.count):
            full = _numbered(kind.hostname, index)
            names = dict.fromkeys([full, full.partition(".")[0], *(() if index else kind.aliases)])
            name = key if kind.count == 1 else f"{key}{index + 1}"
            hosts.append(SiteHost(name, key, tuple(names), kind.address + index if kind.address else None))
    for what, values in {
        "name": [host.name for host in hosts],
        "host name": [
            name.lower()
            for host in hosts
            for name in host.hostnames
            if "." in name or len(host.hostnames) == 1
        ],
        "address": [str(host.address) for host in hosts if host.address],
    }.items():
        if twice := [value for value, times in Counter(values).items() if times > 1]:
            raise ValueError(f"Two nodes have the {what} {twice[0]}.")
    return {host.name: host for host in hosts}


def _numbered(hostname: str, index: int) -> str:
    """wn01.example.org is followed by wn02.example.org, and wn.example.org by wn2.example.org."""
    label, dot, domain = hostname.partition(".")
    if digits := re.search(r"\d+(?=\D*$)", label):
        label = f"{label[: digits.start()]}{int(digits[0]) + index:0{len(digits[0])}}{label[digits.end() :]}"
    elif index:
        label += str(index + 1)
    return f"{label}{dot}{domain}"
