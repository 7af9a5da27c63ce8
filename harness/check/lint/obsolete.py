"""Lint rules about what a version of HTCondor no longer does."""

import re
from collections.abc import Iterator

from harness.check.findings import Finding, Severity
from harness.sites.config import NodeConfig, Place, Setting, words

# Each knob, the first of the packaged series that ignores it, and what to do instead.
_KNOBS = {
    r"HOST(ALLOW|DENY)_\w+": (23, "Use ALLOW_ and DENY_ knobs."),
    r"(ALLOW|DENY)_OWNER": (23, "Remove it. That level is now part of ADMINISTRATOR."),
    r"GSI_\w+|GRIDMAP": (23, "GSI is gone. Use SSL, IDTOKENS or SCITOKENS."),
    r"(SLOT\w+_)?(STARTD|SCHEDD|MASTER|SUBMIT)_EXPRS": (23, "End its name in _ATTRS."),
    r"CKPT_SERVER\w*|USE_CKPT_SERVER|GLEXEC\w*|QUILL\w*|PRIVSEP_\w+": (
        23,
        "Remove it. That feature is gone.",
    ),
    r"JOB_ROUTER_(DEFAULTS|ENTRIES(_CMD|_FILE)?)": (25, "Use JOB_ROUTER_ROUTE_NAMES and transforms."),
    r"NAMED_CHROOT|ECRYPTFS_\w+": (25, "Remove it. That feature is gone."),
    r"STARTD_SENDS_ALIVES|STARTER_HANDLES_ALIVES": (25, "Remove it."),
}
_NO_CLASSAD_TRANSFORMS = 25


def _series(config: NodeConfig) -> int:
    return int(config.version.partition(".")[0])


def _finding(
    config: NodeConfig, setting: Setting, problem: str, remedy: str, is_error: bool = False
) -> Finding:
    severity: Severity = "error" if is_error else "warning"
    return Finding(
        "obsolete", setting.name, f"{setting.name} {problem}", remedy, config.place(setting), severity
    )


def knobs(config: NodeConfig) -> Iterator[Finding]:
    """Find knobs and authentication methods that this version ignores."""
    # A site may go on using the name as a macro of its own.
    macros = {name.upper() for s in config.settings for name in re.findall(r"\$\((\w+)", s.raw)}
    for pattern, (series, remedy) in _KNOBS.items():
        if _series(config) < series:
            continue
        for setting in config.matching(pattern):
            if not setting.template and setting.knob not in macros:
                # Whoever it was meant to keep out now gets in.
                opens_up = setting.knob.startswith("HOSTDENY")
                yield _finding(config, setting, "is obsolete.", remedy, is_error=opens_up)
    for setting in config.matching(r"SEC_\w+_AUTHENTICATION_METHODS"):
        if "GSI" in words(setting.raw.upper()):
            yield _finding(
                config, setting, "lists GSI, which HTCondor no longer has.", "Take it off the list."
            )


def syntax(config: NodeConfig) -> Iterator[Finding]:
    """Find transforms in ClassAd format, and lines that HTCondor itself warns about."""
    names = words(config.value("JOB_TRANSFORM_NAMES", "SCHEDD"))
    listed = {f"JOB_TRANSFORM_{name.upper()}" for name in names}
    for setting in config.settings:
        if setting.knob in listed and setting.value.startswith("["):
            ignored = _series(config) >= _NO_CLASSAD_TRANSFORMS
            version = "this version" if ignored else f"HTCondor {_NO_CLASSAD_TRANSFORMS}"
            problem = f"is in ClassAd format, which {version} ignores."
            remedy = "Rewrite it with SET, COPY and REQUIREMENTS statements."
            yield _finding(config, setting, problem, remedy, is_error=ignored)
    for warning in config.survey["warnings"]:
        found = re.search(r'"(.*)", Line (\d+): (.*)', warning)
        if found and found[1] in config.files:
            source, message = config.files[found[1]].source, f"HTCondor warns: {found[3]}"
            remedy = "Write KNOB = value." if "':'" in found[3] else "Do as it says."
            yield Finding("obsolete", source.name, message, remedy, Place(source, int(found[2])), "warning")
