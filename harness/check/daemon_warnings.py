"""What daemons say in their logs about config that they ignore."""

import re
from collections.abc import Iterable, Iterator

from harness.check.findings import Finding
from harness.sites.site import Site
from harness.timeline.explain import LINE_PREFIX
from harness.timeline.timeline import Entry, LogLine

_ABOUT_CONFIG = re.compile(
    r"ignor|obsolete|deprecated|no longer supported|(unable|failed) to parse|parse error|malformed|"
    r"configuration (problem|error)|invalid (config|value|expression)|not defined|^warning",
    re.IGNORECASE,
)
# What healthy pools in containers log too.
_ROUTINE = re.compile(
    r"safely ignore|Got \w+ (while|near)|cgroup|slow DNS|forward resolution|Unable to determine local",
    re.IGNORECASE,
)


def daemon_warnings(timeline: Iterable[Entry], site: Site) -> Iterator[Finding]:
    """Give a warning for each distinct complaint about config on each kind of node."""
    seen = set()
    for line in (entry for entry in timeline if isinstance(entry, LogLine)):
        text = LINE_PREFIX.sub("", line.text).strip()
        config, gist = site.config_of(line.node), re.sub(r"<[^>]*>|\d+", "", text)
        if _ABOUT_CONFIG.search(text) and not _ROUTINE.search(text) and (config.kind, gist) not in seen:
            seen.add((config.kind, gist))
            named = set(re.findall(r"\w*_\w+", text.upper()))
            setting = next((setting for setting in config.settings if setting.knob in named), None)
            yield Finding(
                "daemon-warning",
                setting.name if setting else line.log,
                f"{line.log}: {text[:400]}",
                "Correct the config, or remove what the daemon ignores.",
                config.place(setting),
                "warning",
                nodes=(config.kind,),
            )
