"""Lint rules about what a version of HTCondor no longer does."""

import re
from collections.abc import Iterator

from harness.check.findings import Finding
from harness.sites.config import NodeConfig, Place, words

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


def knobs(config: NodeConfig) -> Iterator[Finding]:
    # A site may go on using the name as a macro of its own.
    macros = {name.upper() for s in config.settings for name in re.findall(r"\$\((\w+)", s.raw)}
    for pattern, (series, remedy) in _KNOBS.items():
        for setting in config.matching(pattern) if _series(config) >= series else ():
            if not setting.template and setting.knob not in macros:
                message = f"{setting.name} is obsolete."
                # Whoever it was meant to keep out now gets in.
                opens_up = setting.knob.startswith("HOSTDENY")
                place = config.place(setting)
                yield Finding(
                    "obsolete", setting.name, message, remedy, place, "error" if opens_up else "warning"
                )
    for setting in config.matching(r"SEC_\w+_AUTHENTICATION_METHODS"):
        if "GSI" in words(setting.raw.upper()):
            message = f"{setting.name} lists GSI, which HTCondor no longer has."
            yield Finding(
                "obsolete", setting.name, message, "Take it off the list.", config.place(setting), "warning"
            )


def syntax(config: NodeConfig) -> Iterator[Finding]:
    listed = {
        f"JOB_TRANSFORM_{name.upper()}" for name in words(config.value("JOB_TRANSFORM_NAMES", "SCHEDD"))
    }
    for setting in config.settings:
        if setting.knob in listed and setting.value.startswith("["):
            ignored = _series(config) >= _NO_CLASSAD_TRANSFORMS
            fate = "this version ignores" if ignored else f"HTCondor {_NO_CLASSAD_TRANSFORMS} ignores"
            message = f"{setting.name} is in ClassAd format, which {fate}."
            remedy = "Rewrite it with SET, COPY and REQUIREMENTS statements."
            yield Finding(
                "obsolete",
                setting.name,
                message,
                remedy,
                config.place(setting),
                "error" if ignored else "warning",
            )
    for warning in config.survey["warnings"]:
        found = re.search(r'"(.*)", Line (\d+): (.*)', warning)
        if found and (file := config.files.get(found[1])):
            remedy = "Write KNOB = value." if "':'" in found[3] else "Do as it says."
            place = Place(file.source, int(found[2]))
            yield Finding(
                "obsolete", file.source.name, f"HTCondor warns: {found[3]}", remedy, place, "warning"
            )
