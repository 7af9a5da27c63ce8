"""Lint rules about a config's files and their text."""

import codecs
import posixpath
import re
from collections.abc import Iterator

from harness.check.findings import Finding
from harness.sites.config import NodeConfig, Place, Setting, words
from harness.sites.tree import ETC, SiteFile

# Jinja, ERB and autoconf. `{{1, 2}, {3}}` is a ClassAd list.
_LEFTOVER = r"\{\{-?\s*[A-Za-z_][^{}]*\}\}|\{%.*?%\}|<%.*?%>|(?<![\w*@])@[A-Z][A-Z_]{2,}@"
_BACKUP = re.compile(
    r"(?i).*(\.(bak|backup|orig|old|saved?|swp|rej|off|disabled|dpkg-\w+|ucf-\w+|rpm\w+)[\d_.-]*|~)"
)
# These make a backup only of a file that is there too.
_COPY_MARK = re.compile(
    r"(?i)[ ._-]+(bak|backup|orig|old|new|copy|tmp|save|\d{4}-?\d\d-?\d\d\w*)|\.\d+$| \(\d\)"
)
# Each knob that names a program, and the daemon that runs it.
_PROGRAMS = {
    r"USER_JOB_WRAPPER|MACHINE_RESOURCE_INVENTORY_\w+": "STARTD",
    r"\w+_HOOK_(FETCH_WORK|REPLY_FETCH|EVICT_CLAIM|PREPARE_JOB\w*|UPDATE_JOB_INFO|JOB_EXIT)": "STARTD",
    r"SEC_CREDENTIAL_(PRODUCER|STORER)|\w+_HOOK_SHADOW_PREPARE_JOB": "SCHEDD",
}
_CRON_DAEMONS = {"STARTD_CRON": "STARTD", "BENCHMARKS": "STARTD", "SCHEDD_CRON": "SCHEDD"}
_MAP_FILES = r"CERTIFICATE_MAPFILE|KERBEROS_MAP_FILE|CLASSAD_USER_MAPFILE_\w+|PROTECTED_URL_TRANSFER_MAPFILE"


def syntax(config: NodeConfig) -> Iterator[Finding]:
    """Find what keeps HTCondor from reading the config."""
    for error in config.survey["errors"]:
        if not (file := config.files.get(error["file"])):
            message = f"HTCondor cannot read its config. {error['file']} {error['words']}".replace("  ", " ")
            remedy = "Give what it lacks under `files` in pool.toml, or correct the line that names it."
            yield Finding("syntax", config.kind, message, remedy, blocking=True)
            continue
        yield _unreadable(file, error["line"], error["words"])
    if cycle := config.survey.get("cycle"):
        message = f"These macros refer to each other, so HTCondor never starts: {' <- '.join(cycle)}."
        first = next((place for knob in cycle for place in config.definitions(knob)), None)
        yield Finding("syntax", cycle[0], message, "Break the circle.", first, blocking=True)
    for file in (config.files[path] for path in config.survey.get("sources", ()) if path in config.files):
        if file.file.content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            yield _unreadable(file, 1, "")


def _unreadable(file: SiteFile, line: int, htcondor_says: str) -> Finding:
    cause, remedy = _syntax_cause(file, line, htcondor_says)
    place = Place(file.source, line)
    return Finding("syntax", file.source.name, f"No daemon can start: {cause}", remedy, place, blocking=True)


def _syntax_cause(file: SiteFile, line: int, htcondor_says: str) -> tuple[str, str]:
    if file.withheld:
        cause = "HTCondor reads every file in config.d as config, this one too. It looks like a secret."
        return cause, "Move it elsewhere. The test pool gets throwaway secrets of its own."
    if file.file.content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "the file begins with a byte order mark.", "Save it as plain UTF-8, without one."
    if re.match(r"(?i)readme|licen[sc]e|.*\.(md|txt|rst|j2|erb|ya?ml|json)$", file.source.name):
        return "HTCondor reads every file in config.d as config, this one too.", "Move it elsewhere."
    text = "".join(file.lines[line - 1 : line]).strip()[:200]
    cause = f"HTCondor rejects this line.\n  {text}\n{htcondor_says}".strip()
    if "can't open file" in htcondor_says:
        return cause, "Give that file under `files` in pool.toml, or write `include ifexist`."
    return cause, "Write KNOB = value. A value that goes on needs a backslash at the end of its line."


def template_leftovers(config: NodeConfig) -> Iterator[Finding]:
    """Find placeholders that a template engine should have filled in."""
    for place, match in config.search(_LEFTOVER):
        message = f"{match[0]} is left from a template."
        yield Finding("template-leftover", place.file.name, message, "Render the file first.", place)


def backups(config: NodeConfig) -> Iterator[Finding]:
    """Find backup copies that HTCondor reads as config."""
    for path in config.survey.get("sources", ()):
        folder, name = posixpath.split(path)
        originals = {f"{folder}/{name[: m.start()]}{name[m.end() :]}" for m in _COPY_MARK.finditer(name)}
        if path in config.files and (_BACKUP.fullmatch(name) or originals & config.files.keys()):
            winners = sorted((s for s in config.settings if s.file == path), key=lambda s: s.line)
            remedy = "Move it out of config.d. A new ending does not switch a file off."
            if winners:
                knobs = ", ".join(dict.fromkeys(setting.name for setting in winners[:8]))
                message = f"HTCondor reads this backup, and it has the last word on {knobs}."
                yield Finding("backup-file", name, message, remedy, config.place(winners[0]))
            else:
                place = Place(config.files[path].source, 1)
                yield Finding("backup-file", name, "HTCondor reads this backup.", remedy, place, "warning")


def unread(config: NodeConfig) -> Iterator[Finding]:
    """Find config files that HTCondor does not read."""
    if not config.is_readable:
        return
    for path, file in config.files.items():
        folder, name = posixpath.split(path)
        is_config = path == f"{ETC}/condor_config.local" or folder == f"{ETC}/config.d"
        if is_config and path not in config.survey["sources"] and not _is_passed_over(config, path):
            message = f"HTCondor does not read this file at {path}."
            remedy = "See LOCAL_CONFIG_DIR and LOCAL_CONFIG_FILE, and put it there with `files` in pool.toml."
            yield Finding("unread-file", name, message, remedy, Place(file.source, 1))


def _is_passed_over(config: NodeConfig, path: str) -> bool:
    """In a folder that it reads, HTCondor skips only what LOCAL_CONFIG_DIR_EXCLUDE_REGEXP names."""
    folders = map(posixpath.normpath, words(config.value("LOCAL_CONFIG_DIR")))
    return posixpath.dirname(path) in folders or any(setting.file == path for setting in config.settings)


def missing(config: NodeConfig) -> Iterator[Finding]:
    """Find programs and map files that the config names and the node cannot use."""
    programs = [
        s for knob, daemon in _PROGRAMS.items() if daemon in config.daemons for s in config.matching(knob)
    ]
    programs += [setting for daemon in config.daemons for setting in config.matching(re.escape(daemon))]
    for prefix, daemon in _CRON_DAEMONS.items():
        for job in (
            words(config.value(f"{prefix}_JOBLIST", daemon).upper()) if daemon in config.daemons else ()
        ):
            programs += config.matching(re.escape(f"{prefix}_{job}_EXECUTABLE"))
    absent = [setting for setting in config.matching(_MAP_FILES) if setting.trouble == "is missing"]
    for setting in (*programs, *absent):
        if setting.trouble and setting.value.startswith("/"):
            yield _missing_file(config, setting)


def _missing_file(config: NodeConfig, setting: Setting) -> Finding:
    path = setting.value.split()[0]
    entry = f'files = {{ "{path}" = "stubs/{posixpath.basename(path)}" }}'
    remedy = f"Under [node.{config.kind}], give it or a stub: {entry}"
    if setting.trouble != "is missing":
        remedy = "Mend the file, or give a stub in its place under `files` in pool.toml."
    message = f"{setting.name} names {path}, which {setting.trouble}."
    return Finding("missing-file", setting.name, message, remedy, config.place(setting))
