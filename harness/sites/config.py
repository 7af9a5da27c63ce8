"""One kind of node's config, as HTCondor's own parser reads it."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.sites.tree import SiteFile

ROLES = {"manager": "COLLECTOR", "submit": "SCHEDD", "execute": "STARTD"}


@dataclass(frozen=True)
class Place:
    file: Path
    line: int = 0

    def __str__(self) -> str:
        shown = os.path.relpath(self.file) if self.file.is_relative_to(Path.cwd()) else str(self.file)
        return f"{shown}:{self.line}" if self.line else shown


@dataclass(frozen=True)
class Setting:
    name: str
    raw: str
    value: str
    file: str = ""
    """Empty for a default."""
    line: int = 0
    template: str = ""
    """The `use` line that set it, if one did."""
    default: str = ""
    parses: bool = True
    """As a ClassAd expression."""
    trouble: str = ""
    """Why the value, taken as a program's path, would not run."""

    @property
    def knob(self) -> str:
        """Without a prefix such as `STARTD.`."""
        return self.name.rpartition(".")[2]


def words(value: str) -> list[str]:
    """A config list's items."""
    return value.replace(",", " ").split()


@dataclass(frozen=True)
class NodeConfig:
    kind: str
    files: Mapping[str, SiteFile]
    survey: Mapping[str, Any] = field(repr=False)
    """See containers/scripts/survey_config.py."""

    @property
    def is_readable(self) -> bool:
        """True also if HTCondor read it only once its syntax errors were left out."""
        return "views" in self.survey

    @property
    def version(self) -> str:
        return str(self.survey.get("version", ""))

    @cached_property
    def daemons(self) -> list[str]:
        return words(self.value("DAEMON_LIST").upper())

    @property
    def roles(self) -> list[str]:
        return [role for role, daemon in ROLES.items() if daemon in self.daemons]

    @cached_property
    def settings(self) -> list[Setting]:
        """Those that the site's own files make, for any daemon, even if pool.toml overrides them."""
        views = self.survey.get("own", {}).values()
        everything = (Setting(name, **setting) for view in views for name, setting in view.items())
        return list(dict.fromkeys(setting for setting in everything if setting.file in self.files))

    def setting(self, knob: str, daemon: str = "MASTER") -> Setting | None:
        views = self.survey.get("views", {})
        for name in (f"{daemon}.{knob}".upper(), knob.upper()):
            for view in (views.get(daemon, {}), views.get("MASTER", {})):
                if name in view:
                    return Setting(name, **view[name])
        return None

    def defines(self, knob: str) -> bool:
        """For any daemon."""
        return any(self.setting(knob, daemon) for daemon in (*self.survey["views"], "SHADOW", "STARTER"))

    def value(self, knob: str, daemon: str = "MASTER") -> str:
        return setting.value if (setting := self.setting(knob, daemon)) else ""

    def matching(self, pattern: str) -> list[Setting]:
        return [setting for setting in self.settings if re.fullmatch(pattern, setting.knob)]

    def place(self, setting: Setting | None) -> Place | None:
        """HTCondor names a statement's last line. An editor wants its first."""
        if not setting or setting.file not in self.files:
            return None
        source = self.files[setting.file].source
        starts = [
            p.line for p in self.definitions(setting.name) if p.file == source and p.line <= setting.line
        ]
        return Place(source, starts[-1] if starts and not setting.template else setting.line)

    def definitions(self, name: str) -> list[Place]:
        """Every line that sets the knob, overridden or not."""
        return [place for place, _ in self.search(rf"(?i)^\s*{re.escape(name)}\s*(=|@=|:)")]

    def search(self, pattern: str) -> Iterator[tuple[Place, re.Match[str]]]:
        """In the files that HTCondor reads, but not in comments."""
        included = (setting.file for setting in self.settings)
        rejected = (error["file"] for error in self.survey["errors"])
        for path in dict.fromkeys([*self.survey.get("sources", ()), *included, *rejected]):
            for number, line in enumerate(self.files[path].lines if path in self.files else (), start=1):
                if (match := re.search(pattern, line)) and not line.lstrip().startswith("#"):
                    yield Place(self.files[path].source, number), match
