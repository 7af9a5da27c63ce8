"""Lint rules about knobs' values."""

import difflib
import re
from collections.abc import Iterator

from harness.check.findings import Finding, Severity
from harness.sites.config import NodeConfig, Setting, words

# HTCondor does not mark which knobs are ClassAd expressions.
_EXPRESSIONS = re.compile(
    r"(SLOT\d+_|SLOT_TYPE_\d+_)?(START|SUSPEND|CONTINUE|PREEMPT|KILL|RANK|IS_OWNER|WANT_(SUSPEND|VACATE)|"
    r"WANT_HOLD(_REASON|_SUBCODE)?|MAXJOBRETIREMENTTIME|MACHINEMAXVACATETIME|SLOT_WEIGHT|CONSUMPTION_\w+)"
    r"(_VANILLA|_VM)?|START_(LOCAL|SCHEDULER|VANILLA)_UNIVERSE|START_BACKFILL|EVICT_BACKFILL|HIBERNATE|"
    r"(CLAIM_WORKLIFE|STARTD_NOCLAIM_SHUTDOWN|DAEMON_SHUTDOWN(_FAST)?)|"
    r"SYSTEM_PERIODIC_(HOLD|RELEASE|REMOVE|VACATE)(?!_NAMES)(_\w+)?|SYSTEM_ON_VACATE_COOL_DOWN|"
    r"SUBMIT_REQUIREMENT_(?!NAMES)\w+|APPEND_(REQUIREMENTS|REQ_\w+|RANK\w*)|DEFAULT_RANK\w*|"
    r"JOB_DEFAULT_REQUEST(CPUS|MEMORY|DISK)|MODIFY_REQUEST_EXPR_\w+|PREEMPTION_(REQUIREMENTS|RANK)|"
    r"NEGOTIATOR_(PRE|POST)_JOB_RANK|NEGOTIATOR_(SLOT|SLOT_POOLSIZE|JOB|SUBMITTER)_CONSTRAINT|GROUP_SORT_EXPR|"
    r"COLLECTOR_REQUIREMENTS|ABSENT_REQUIREMENTS|CURB_MATCHMAKING|SEC_TOKEN_REVOCATION_EXPR|"
    r"DEFRAG_(REQUIREMENTS|RANK|WHOLE_MACHINE_EXPR|CANCEL_REQUIREMENTS|DRAINING_START_EXPR)|"
    r"SINGULARITY_(JOB|IMAGE_EXPR|BIND_EXPR)|JOB_RENICE_INCREMENT|SCHEDD_SLOT_WEIGHT|MAX_JOBS_RUNNING"
)
# These take a unit, as in `10 Mb`.
_SIZES = re.compile(r".*(_LOG|SIZE|_QUANTUM|TIMESPANS|_REQUEST(MEMORY|DISK))")
# `$$(` is for match time, and `$(NAME:default)` needs no definition.
_MACRO = re.compile(r"(?<!\$)\$\(([A-Za-z_][\w.]*)\)")
_FILLED_LATER = re.compile(r"DOLLAR|CLUSTER(ID)?|PROC(ESS|ID)|STARTER_SLOT_NAME|MY\..*|LOCALNAME|SLOTID")
# Transforms and routes have macros of their own.
_SCRIPTS = re.compile(r"JOB_(TRANSFORM|ROUTER)_.*|SUBMIT_TEMPLATE_.*|EXTENDED_SUBMIT_.*")
_LISTS = {
    "JOB_TRANSFORM_NAMES": "JOB_TRANSFORM_{}",
    "SUBMIT_REQUIREMENT_NAMES": "SUBMIT_REQUIREMENT_{}",
    "STARTD_CRON_JOBLIST": "STARTD_CRON_{}_EXECUTABLE",
    "SCHEDD_CRON_JOBLIST": "SCHEDD_CRON_{}_EXECUTABLE",
    "DAEMON_LIST": "{}",
    **{
        f"SYSTEM_PERIODIC_{act}_NAMES": f"SYSTEM_PERIODIC_{act}_{{}}" for act in ("HOLD", "RELEASE", "REMOVE")
    },
}


def _expressions(config: NodeConfig) -> list[Setting]:
    lists = config.matching(r"(SLOT\w+_)?(STARTD|SCHEDD|MASTER)_ATTRS")
    advertised = {name.upper() for setting in lists for name in words(setting.value)}
    return [
        setting
        for setting in config.settings
        if _EXPRESSIONS.fullmatch(setting.knob) or setting.knob in advertised or _is_number_or_truth(setting)
    ]


def _is_number_or_truth(setting: Setting) -> bool:
    """Tell whether the knob takes a number or a boolean, which HTCondor reads as an expression too."""
    return bool(re.fullmatch(r"(?i)\d+|true|false", setting.default)) and not _SIZES.fullmatch(setting.knob)


def bad_expressions(config: NodeConfig) -> Iterator[Finding]:
    """Find knobs that must hold a ClassAd expression and do not."""
    for setting in _expressions(config):
        if (
            not setting.value
            or setting.parses
            or _has_unit(setting)
            or _parses_for_another_daemon(config, setting)
        ):
            continue
        if any(_undefined(config, setting)):  # empty_macros reports the cause.
            continue
        place = config.place(setting)
        message = f"{setting.name} is not a ClassAd expression, so it is ignored or stops its daemon."
        message += f"\n  {' '.join(setting.value.split())[:400]}"
        others = [str(other) for other in config.definitions(setting.name) if other != place]
        if others:
            message += f"\nIt is also set at {', '.join(others)}."
        yield Finding("bad-expression", setting.name, message, _likely_slip(setting.value), place)


def _has_unit(setting: Setting) -> bool:
    return bool(_SIZES.fullmatch(setting.knob) and re.fullmatch(r"[\d.]+ *[A-Za-z]{1,3}", setting.value))


def _parses_for_another_daemon(config: NodeConfig, setting: Setting) -> bool:
    """A macro that only one daemon has leaves a gap in what the others read."""
    has_gap = any(not config.setting(macro) for macro in _macros(setting))
    return has_gap and any(other.parses for other in config.settings if other.name == setting.name)


def _likely_slip(expression: str) -> str:
    bare = re.sub(r'"(\\.|[^"\\])*"', "", expression)
    if surplus := bare.count("(") - bare.count(")"):
        missing = ")" if surplus > 0 else "("
        return f"Balance the parentheses: {abs(surplus)} '{missing}' too few."
    if "#" in bare:
        return "Move the comment to a line of its own. After a value, it is part of the value."
    if re.search('["“”]', bare):
        return "Close each string, with straight double quotes."
    if re.search(r"(?<![=!<>?])=(?![=?!])", bare):
        return "Compare with ==, not =."
    return "Correct it. Text needs double quotes, and clauses need && or || between them."


def empty_macros(config: NodeConfig) -> Iterator[Finding]:
    """Find macros that are used and never defined. In an expression, that is an error."""
    in_expressions = {pair for setting in _expressions(config) for pair in _undefined(config, setting)}
    for setting in config.settings:
        if setting.template or _SCRIPTS.fullmatch(setting.knob):
            continue
        for macro in _macros(setting):
            if config.defines(macro):
                continue
            message = f"$({macro}) is not defined, so it expands to nothing in {setting.name}."
            remedy = f"Define it, or write $({macro}:) if it is optional."
            if close := difflib.get_close_matches(macro, config.survey["views"]["MASTER"], n=1, cutoff=0.8):
                remedy = f"Did you mean $({close[0]})? {remedy}"
            severity: Severity = "error" if (setting.name, macro) in in_expressions else "warning"
            yield Finding("empty-macro", macro, message, remedy, config.place(setting), severity)


def _macros(setting: Setting) -> list[str]:
    names = dict.fromkeys(name.upper() for name in _MACRO.findall(setting.raw))
    return [name for name in names if not _FILLED_LATER.fullmatch(name) and name != setting.knob]


def _undefined(config: NodeConfig, setting: Setting) -> Iterator[tuple[str, str]]:
    """Yield (knob, macro) for each undefined macro that the setting uses, directly or through others."""
    for macro in _macros(setting):
        if used := config.setting(macro):
            yield from _undefined(config, used)
        elif not (setting.template or config.defines(macro)) and setting.file in config.files:
            yield setting.name, macro


def undefined_entries(config: NodeConfig) -> Iterator[Finding]:
    """Find entries of lists such as DAEMON_LIST whose own knob is not defined."""
    for knob, pattern in _LISTS.items():
        for setting in config.matching(knob):
            for entry in words(setting.value):
                wanted = pattern.format(entry)
                if not any(config.value(wanted, daemon) for daemon in config.survey["views"]):
                    listings = config.search(rf"(?i)^\s*{knob}\b.*\b{re.escape(entry)}\b")
                    place = next((place for place, _ in listings), config.place(setting))
                    message = f"{setting.name} lists {entry}, but {wanted} is not defined."
                    remedy = "Define it, or take it off the list."
                    yield Finding("undefined-entry", wanted, message, remedy, place)


def misspelt_knobs(config: NodeConfig) -> Iterator[Finding]:
    """Find unused names that are one letter away from a knob of HTCondor's."""
    known = config.survey["known"]
    mentioned = {word for s in config.settings for word in re.findall(r"\w+", s.raw.upper())}
    for setting in config.settings:
        if setting.template or setting.knob in known or setting.knob in mentioned:
            continue
        for name in known:
            # One letter is a slip. A whole word more or less is often another knob.
            if _one_slip_apart(setting.knob, name):
                message = f"HTCondor has no knob {setting.knob}, and nothing here refers to it."
                remedy = f"Did you mean {name}?"
                yield Finding("unknown-knob", setting.knob, message, remedy, config.place(setting), "warning")


def _one_slip_apart(one: str, other: str) -> bool:
    if abs(len(one) - len(other)) > 1 or len(one) < 8 or one[:2] != other[:2]:
        return False
    if re.sub(r"\d", "", one) == re.sub(r"\d", "", other):
        return False
    shared = sum(block.size for block in difflib.SequenceMatcher(None, one, other).get_matching_blocks())
    return shared >= max(len(one), len(other)) - 1
