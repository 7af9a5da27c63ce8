"""The description of a pool: one model behind Pool's arguments, the marker and pool.toml."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictInt,
    ValidationError,
    field_validator,
    model_validator,
)

from containers.errors import InvalidInput, unknown
from containers.images.catalog import DEFAULT_VERSION, check_version

MAX_EXECUTE_NODES = 500
MAX_CLOCK = 10_000
MAX_FILE_BYTES = 1 << 20

Role = Literal["manager", "submit", "execute"]


class DomainSpec(BaseModel):
    model_config = ConfigDict(frozen=True)

    members: Annotated[tuple[str, ...], Field(min_length=1)] = ("all",)
    controllers: Literal[1, 2] = 1
    local_users: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        for name in given if isinstance(given, Mapping) else ():
            if name not in cls.model_fields:
                raise unknown("key", name, cls.model_fields)
        return given


class PoolSpec(BaseModel):
    model_config = ConfigDict(frozen=True)

    # Both are keyed by "all", a role or a node's name.
    htcondor: dict[str, str] = {}
    config: dict[str, str] = {}
    execute: Annotated[StrictInt, Field(ge=0, le=MAX_EXECUTE_NODES)] = 1
    users: Annotated[tuple[str, ...], Field(min_length=1)] = ("alice",)
    domain: DomainSpec | None = None
    file_server: tuple[str, ...] = ()
    """The scopes whose nodes mount the share."""
    timers: Literal["quick", "production"] = "quick"
    clock: Annotated[float, Field(ge=1, le=MAX_CLOCK, strict=True)] = 1
    disk_mb: Annotated[StrictInt, Field(ge=16, le=1 << 16)] = 2560

    @classmethod
    def parse(cls, arguments: Mapping[str, Any], source: str = "Pool") -> Self:
        """`source` says where the arguments came from, for the error message."""
        for name in arguments:
            if name not in cls.model_fields:
                raise InvalidInput(f"{source}: {unknown('argument', name, cls.model_fields)}")
        try:
            return cls.model_validate(arguments)
        except ValidationError as error:
            raise InvalidInput(f"{source}: {' '.join(map(_complaint, error.errors()))}") from None

    @property
    def roles(self) -> dict[str, Role]:
        """Each node's role, by its name."""
        return {"cm": "manager", "ap": "submit", **{f"ep{n + 1}": "execute" for n in range(self.execute)}}

    def scopes(self, node: str) -> tuple[str, ...]:
        """The keys that apply to a node, the widest first."""
        return ("all", "manager" if node == "cm" else "submit" if node == "ap" else "execute", node)

    def nodes_in(self, scopes: Sequence[str]) -> list[str]:
        return [node for node in self.roles if set(scopes).intersection(self.scopes(node))]

    @property
    def members(self) -> list[str]:
        return self.nodes_in(self.domain.members) if self.domain else []

    @property
    def controllers(self) -> list[str]:
        return [f"dc{n + 1}" for n in range(self.domain.controllers)] if self.domain else []

    @property
    def local_users(self) -> tuple[str, ...]:
        """Those who are local accounts even on the domain's members."""
        return self.domain.local_users if self.domain else ()

    @property
    def all_users(self) -> tuple[str, ...]:
        return (*self.users, *self.local_users)

    def version_of(self, node: str) -> str:
        chosen = [self.htcondor[scope] for scope in self.scopes(node) if scope in self.htcondor]
        return chosen[-1] if chosen else DEFAULT_VERSION

    @property
    def versions(self) -> list[str]:
        return sorted({self.version_of(node) for node in self.roles})

    @field_validator("htcondor", "config", mode="before")
    @classmethod
    def _for_all_nodes(cls, value: object) -> object:
        if isinstance(value, float | int):
            raise ValueError(f'Write it in quotes, as "{value}".')
        return {} if value is None else {"all": value} if isinstance(value, str) else value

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
        for name in self.users if self.domain else ():
            if name != name.lower() or re.search(r'["\[\]\\;|=,+*?<>@]|.{21}', name):
                raise ValueError(
                    f"{name!r} cannot be a domain account: use up to 20 characters, "
                    'with no capital and none of "[]\\;|=,+*?<>@.'
                )
        return self

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        known = ["all", "manager", "submit", "execute", *self.roles]
        named: dict[str, Iterable[str]] = {
            "htcondor": self.htcondor,
            "config": self.config,
            "file_server": self.file_server,
            "domain.members": self.domain.members if self.domain else (),
        }
        for argument, scopes in named.items():
            for scope in scopes:
                if scope not in known:
                    raise unknown(f"node or role under {argument}:", scope, known)
        for version in self.htcondor.values():
            check_version(version)
        return self


def _complaint(error: Any) -> str:
    place = ".".join(map(str, error["loc"]))
    own = error["type"] == "value_error"
    text = str(error["ctx"]["error"]) if own else f"{error['msg']}, and is {error['input']!r}."
    return f"{place}: {text}" if place else text


def overlay(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    """`top` wins. Config adds up, with `top`'s last: dropping a site's config would test another pool."""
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
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise InvalidInput(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB, too large for a pool file.")
        arguments = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}.") from None
    PoolSpec.parse(arguments, source=str(path))
    return arguments
