"""One kind of node's config, as HTCondor's own parser reads it."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.sites.tree import SiteFile
from harness.spec.roles import ROLES


@dataclass(frozen=True)
class Place:
    """A place is one of the site's files, and a line in it unless that is 0."""

    file: Path
    line: int = 0

    def __str__(self) -> str:
        shown = os.path.relpath(self.file) if self.file.is_relative_to(Path.cwd()) else str(self.file)
        return f"{shown}:{self.line}" if self.line else shown


@dataclass(frozen=True)
class Setting:
    """A setting is one knob's value, before (`raw`) and after its macros are expanded."""

    name: str
    raw: str
    value: str
    file: str = ""
    """This is empty for a default."""
    line: int = 0
    template: str = ""
    """This is the `use` line that set it, if one did."""
    default: str = ""
    parses: bool = True
    """This tells whether the value is a ClassAd expression."""
    trouble: str = ""
    """This says why the value, taken as a program's path, would not run."""

    @property
    def knob(self) -> str:
        """The knob is the name without a prefix such as `STARTD.`."""
        return self.name.rpartition(".")[2]


def words(value: str) -> list[str]:
    """Split a config list into its items."""
    return value.replace(",", " ").split()


@dataclass(frozen=True)
class NodeConfig:
    """A node's config answers questions about its knobs from a survey that HTCondor made."""

    kind: str
    files: Mapping[str, SiteFile]
    survey: Mapping[str, Any] = field(repr=False)
    """See containers/scripts/survey_config.py."""

    @property
    def is_readable(self) -> bool:
        """A config is readable even if HTCondor read it only once its syntax errors were left out."""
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
        """The site's own files make these settings, for any daemon, even if pool.toml overrides them."""
        views = self.survey.get("own", {}).values()
        everything = (Setting(name, **setting) for view in views for name, setting in view.items())
        return list(dict.fromkeys(setting for setting in everything if setting.file in self.files))

    def setting(self, knob: str, daemon: str = "MASTER") -> Setting | None:
        """Return the setting that the daemon uses for the knob, if there is one."""
        views = self.survey.get("views", {})
        for name in (f"{daemon}.{knob}".upper(), knob.upper()):
            for view in (views.get(daemon, {}), views.get("MASTER", {})):
                if name in view:
                    return Setting(name, **view[name])
        return None

    def defines(self, knob: str) -> bool:
        """Tell whether the knob is set for any daemon."""
        return any(self.setting(knob, daemon) for daemon in (*self.survey["views"], "SHADOW", "STARTER"))

    def value(self, knob: str, daemon: str = "MASTER") -> str:
        """Return the knob's expanded value for the daemon, which is empty if it is not set."""
        setting = self.setting(knob, daemon)
        return setting.value if setting else ""

    def matching(self, pattern: str) -> list[Setting]:
        """List the site's own settings whose whole knob matches the regular expression."""
        return [setting for setting in self.settings if re.fullmatch(pattern, setting.knob)]

    def place(self, setting: Setting | None) -> Place | None:
        """Return the first line of the statement that made the setting, if it is in the site's files."""
        if not setting or setting.file not in self.files:
            return None
        source = self.files[setting.file].source
        # HTCondor names a statement's last line, or the one before if no newline ends it.
        starts = [
            p.line for p in self.definitions(setting.name) if p.file == source and p.line <= setting.line + 1
        ]
        return Place(source, starts[-1] if starts and not setting.template else setting.line)

    def definitions(self, name: str) -> list[Place]:
        """List every line that sets the knob, overridden or not."""
        return [place for place, _ in self.search(rf"(?i)^\s*{re.escape(name)}\s*(=|@=|:)")]

    def search(self, pattern: str) -> Iterator[tuple[Place, re.Match[str]]]:
        """Yield each line that matches in the files that HTCondor reads, leaving out comments."""
        included = (setting.file for setting in self.settings)
        rejected = (error["file"] for error in self.survey["errors"])
        for path in dict.fromkeys([*self.survey.get("sources", ()), *included, *rejected]):
            if path not in self.files:
                continue
            for number, line in enumerate(self.files[path].lines, start=1):
                match = re.search(pattern, line)
                if match and not line.lstrip().startswith("#"):
                    yield Place(self.files[path].source, number), match
