"""The description of a pool: one model behind Pool's arguments, the marker and pool.toml."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from ipaddress import IPv4Network
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    StrictBool,
    StrictInt,
    ValidationError,
    field_validator,
    model_validator,
)

from containers.errors import InvalidInput, unknown
from containers.images.catalog import DEFAULT_VERSION, anchor_source, check_version
from containers.images.sources import SUITES
from harness.spec.roles import ROLES, usual_roles
from harness.spec.site import CheckSettings, NodeKind, SiteHost, TestJob, hosts_of, is_usable
from harness.spec.tables import NEEDS_QUOTES, Table, complaints, parse_data, read_text

MAX_EXECUTE_NODES = 500
MAX_CLOCK = 10_000

# See docs/invariants.md.
INVARIANTS = (
    "job-lost",
    "double-run",
    "unexplained-rerun",
    "event-order",
    "reconnect-storm",
    "restart-storm",
    "daemon-crash",
    "leftovers",
    "no-recovery",
)


class DomainSpec(Table):
    """The `domain` argument."""

    members: Annotated[tuple[str, ...], Field(min_length=1)] = ("all",)
    controllers: Literal[1, 2] = 1
    local_users: tuple[str, ...] = ()


class PoolSpec(Table):
    """All of Pool's arguments, checked. docs/pools.md describes them."""

    # Both are keyed by "all", a role or a node's name.
    htcondor: dict[str, str] = Field(default_factory=dict)
    config: dict[str, str] = Field(default_factory=dict)
    execute: Annotated[StrictInt, Field(ge=0, le=MAX_EXECUTE_NODES)] = 1
    users: Annotated[tuple[str, ...], Field(min_length=1)] = ("alice",)
    domain: DomainSpec | None = None
    file_server: tuple[str, ...] = ()
    """The scopes whose nodes mount the share."""
    timers: Literal["quick", "production"] = "quick"
    clock: Annotated[float, Field(ge=1, le=MAX_CLOCK, strict=True)] = 1
    disk_mb: Annotated[StrictInt, Field(ge=16, le=1 << 16)] = 2560
    cgroups: StrictBool = False
    job: TestJob = TestJob()
    allow: tuple[str, ...] = ()
    """The invariants that this pool may break."""

    # A site describes its own hosts.
    node: dict[str, NodeKind] = Field(default_factory=dict)
    folder: Path = Field(default_factory=Path.cwd)
    """Where relative paths start."""
    subnet: IPv4Network | None = None
    outsider: StrictBool = False
    check: CheckSettings = CheckSettings()

    @classmethod
    def parse(cls, arguments: Mapping[str, Any], source: str = "Pool") -> Self:
        """Check the arguments. `source` says where they came from, for the error message."""
        for name in arguments:
            if name not in cls.model_fields:
                raise InvalidInput(f"{source}: {unknown('argument', name, cls.model_fields)}")
        try:
            return cls.model_validate(arguments)
        except ValidationError as error:
            raise InvalidInput(f"{source}: {complaints(error)}") from None

    @cached_property
    def hosts(self) -> dict[str, SiteHost]:
        """A site's hosts. Empty for a default pool."""
        return hosts_of(self.node)

    @property
    def names(self) -> list[str]:
        """The names of the nodes that run HTCondor."""
        return list(self.hosts or self.roles)

    @cached_property
    def roles(self) -> dict[str, str]:
        """Each node's role in a default pool, by its name. A site's roles come from its config."""
        return usual_roles(self.execute)

    def scopes(self, node: str) -> tuple[str, ...]:
        """Give the keys that apply to a node, the widest first."""
        return ("all", self.hosts[node].kind if self.hosts else self.roles[node], node)

    def nodes_in(self, scopes: Sequence[str]) -> list[str]:
        """Name the nodes to which any of these scopes applies."""
        return [node for node in self.names if set(scopes).intersection(self.scopes(node))]

    @property
    def members(self) -> list[str]:
        """The nodes that join the domain."""
        return self.nodes_in(self.domain.members) if self.domain else []

    @property
    def controllers(self) -> list[str]:
        """The names of the domain controllers."""
        return [f"dc{n + 1}" for n in range(self.domain.controllers)] if self.domain else []

    @property
    def local_users(self) -> tuple[str, ...]:
        """Those who are local accounts even on the domain's members."""
        return self.domain.local_users if self.domain else ()

    @property
    def all_users(self) -> tuple[str, ...]:
        """Every ordinary account."""
        return (*self.users, *self.local_users)

    @property
    def submitter(self) -> str:
        """Who submits, unless a call names another."""
        return self.job.user or self.all_users[0]

    def version_of(self, node: str) -> str:
        """Give the version or source that the node is to run."""
        chosen = [self.htcondor[scope] for scope in self.scopes(node) if scope in self.htcondor]
        pinned = self.node[self.hosts[node].kind].htcondor if self.hosts else None
        return pinned or (chosen[-1] if chosen else DEFAULT_VERSION)

    @property
    def versions(self) -> list[str]:
        """The versions or sources of all nodes."""
        return sorted({self.version_of(node) for node in self.names})

    @model_validator(mode="before")
    @classmethod
    def _site_defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        defaults: dict[str, Any] = {"timers": "production"} if given.get("node") else {}
        if isinstance(job := given.get("job"), Mapping) and isinstance(job.get("user"), str):
            defaults["users"] = [job["user"]]
        if given.get("node") and given.get("file_server") is True:
            return {**defaults, **given, "file_server": ["all"]}
        return {**defaults, **given}

    @field_validator("htcondor", "config", mode="before")
    @classmethod
    def _for_all_nodes(cls, value: object) -> object:
        if isinstance(value, float | int):
            raise ValueError(f'Write it in quotes, as "{value}".' if str(value) in SUITES else NEEDS_QUOTES)
        return {} if value is None else {"all": value} if isinstance(value, str) else value

    @field_validator("allow", mode="before")
    @classmethod
    def _known_invariants(cls, value: object) -> object:
        names = [value] if isinstance(value, str) else value
        if isinstance(names, list | tuple | set):
            for name in names:
                if name not in INVARIANTS:
                    raise unknown("invariant", name, INVARIANTS)
        return names

    @field_validator("domain", mode="before")
    @classmethod
    def _default_domain(cls, value: object) -> object:
        return {} if value is True else None if value is False else value

    @field_validator("file_server", mode="before")
    @classmethod
    def _default_clients(cls, value: object) -> object:
        return ("submit", "execute") if value is True else () if value is False else value

    @model_validator(mode="after")
    def _check_users(self) -> Self:
        for name in self.all_users:
            if not name.isprintable() or re.search(r"^[-+#.\s]|^\d*$|[:/]|\s$|.{65}", name):
                raise ValueError(f"{name!r} cannot be a user's name in /etc/passwd.")
            if self.all_users.count(name) > 1:
                raise ValueError(f"The user {name!r} is listed twice.")
        if self.job.user and self.job.user not in self.all_users:
            raise unknown("user under [job]:", self.job.user, self.all_users)
        for name in self.users:
            if self.domain and (name != name.lower() or re.search(r'["\[\]\\;|=,+*?<>@]|.{21}', name)):
                raise ValueError(
                    f"{name!r} cannot be a domain account: use up to 20 characters, "
                    'with no capital and none of "[]\\;|=,+*?<>@.'
                )
        return self

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if not self.node and (self.subnet or self.outsider):
            raise ValueError(
                "subnet and outsider are for sites, which describe their hosts under [node.NAME]."
            )
        if self.subnet and not is_usable(self.subnet[0]):
            raise ValueError(f"{self.subnet} cannot be a site's subnet.")
        named: dict[str, Iterable[str]] = {
            "htcondor": self.htcondor,
            "config": self.config,
            "file_server": self.file_server,
            "domain.members": self.domain.members if self.domain else (),
        }
        for argument, scopes in named.items():
            # A site's roles are not known until its images have been chosen.
            known = [
                "all",
                *(ROLES if argument == "config" or not self.node else ()),
                *self.node,
                *self.names,
            ]
            for scope in scopes:
                if scope not in known:
                    raise unknown(f"node or role under {argument}:", scope, known)
        for version in self.htcondor.values():
            check_version(version)
        return self


def overlay(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    """Lay `top` over `base`. Config adds up, since dropping a site's would test another pool."""
    merged = {**base, **top}
    if base.get("config") and top.get("config"):
        lower, upper = (
            {"all": side} if isinstance(side, str) else side for side in (base["config"], top["config"])
        )
        if isinstance(lower, Mapping) and isinstance(upper, Mapping):
            shared = {scope: f"{lower[scope]}\n{upper[scope]}" for scope in lower.keys() & upper.keys()}
            merged["config"] = {**lower, **upper, **shared}
    return merged


def read_pool_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Pool's arguments from a pool.toml, checked on their own so that an error names the file."""
    arguments: dict[str, Any] = parse_data(read_text(Path(path), "a pool file"), "TOML", Path(path))
    if "node" in arguments and "execute" in arguments:
        raise InvalidInput(
            f"{path} has both [node.NAME] and `execute`. For more hosts of a kind, set `count`."
        )
    if isinstance(folder := arguments.get("folder", "."), str):
        arguments["folder"] = Path(os.path.abspath(Path(path).parent / folder))
        nodes = arguments.get("node")
        for table in (arguments, *(nodes.values() if isinstance(nodes, dict) else ())):
            if isinstance(table, dict) and "htcondor" in table:
                table["htcondor"] = _anchored(table["htcondor"], arguments["folder"])
    PoolSpec.parse(arguments, source=str(path))
    return arguments


def _anchored(sources: object, folder: Path) -> object:
    if isinstance(sources, dict):
        return {scope: _anchored(source, folder) for scope, source in sources.items()}
    return anchor_source(sources, folder) if isinstance(sources, str) else sources
