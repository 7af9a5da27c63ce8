"""The knobs that the harness sets over a site's own. None of them is policy or security."""

import re
from dataclasses import dataclass

from containers.shipped import shipped_config
from harness.sites.config import NodeConfig
from harness.spec.pool import PoolSpec


@dataclass(frozen=True)
class Override:
    """One departure from the site's config, with the reason that the report gives."""

    knob: str
    value: str
    reason: str
    site_value: str | None
    """None where the site leaves the knob at its default."""

    def __str__(self) -> str:
        was = "" if self.site_value is None else f", where the site has {self.site_value or 'nothing'}"
        return f"{self.knob} = {self.value}".rstrip() + f"{was} ({self.reason})"


def overrides(spec: PoolSpec, config: NodeConfig) -> list[Override]:
    """Return all that the harness sets on this kind of node."""
    wanted = _read("site-always")
    for knob, entry in _read("site-unless-set").items():
        if not config.matching(knob):
            wanted[knob] = entry
    if spec.cgroups and "execute" in config.roles:
        del wanted["BASE_CGROUP"]
    if any(re.search(r"(?i)\b(mips|kflops)\b", setting.raw) for setting in config.settings):
        wanted.pop("RUNBENCHMARKS", None)
    if config.value("JOB_DEFAULT_REQUESTDISK") == "DiskUsage":  # The default of older versions.
        wanted.pop("JOB_DEFAULT_REQUESTDISK", None)
    if not config.value("HISTORY", "SCHEDD"):
        wanted["HISTORY"] = ("$(SPOOL)/history", "finished jobs are read from it")
    for setting in config.settings:
        # HTCondor lets no config set these.
        if (
            raw := re.sub(r"(?i)\$\(DETECTED_(PHYSICAL_)?CPUS(_LIMIT)?\)", "$(DETECTED_CORES)", setting.raw)
        ) != setting.raw and "\n" not in raw:
            wanted[setting.name] = (raw, "the same hardware on every machine that runs the test")
    if config.value("ENABLE_IPV6").lower() == "true":
        wanted["ENABLE_IPV6"] = ("auto", "the pool's network has no IPv6")
    if spec.timers == "quick":
        wanted |= {knob: (value, 'timers = "quick"') for knob, (value, _) in _read("quick-timers").items()}
    wanted |= {knob: (value, "from pool.toml") for knob, value in spec.node[config.kind].override.items()}

    chosen = {}
    for knob, (value, reason) in wanted.items():
        # `STARTD.KNOB` would win over a plain `KNOB`, wherever that stands.
        own = {s.name: s.value for s in config.settings if knob in (s.name, s.knob)}
        for name in dict.fromkeys([knob, *own]):
            chosen[name] = Override(name, value, reason, own.get(name))
    return list(chosen.values())


def _read(name: str) -> dict[str, tuple[str, str]]:
    """Each knob of a shipped file, with its value and the comment above it."""
    found, reason = {}, ""
    for line in filter(None, shipped_config(name).splitlines()):
        if line.startswith("#"):
            reason = line.lstrip("# ")
        else:
            knob, _, value = line.partition("=")
            found[knob.strip()] = (value.strip(), reason)
    return found
