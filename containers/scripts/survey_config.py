#!/usr/bin/python3 -I
"""Prints as JSON what HTCondor makes of the node's config, without and with the overrides on stdin.

It blanks lines that the parser rejects, so as to find the mistakes behind them. Run it on a throwaway node.
"""

import codecs
import graphlib
import json
import os
import pwd
import re
import subprocess
import sys
from typing import Any

import classad2

MAX_REPAIRS = 60

_FATAL = re.compile(r"Configuration Error Line (\d+) while reading [\w ]*?source (.*)")
_SETTING = re.compile(
    r"^(?P<name>\S+) (?:= (?P<raw>.*)|@=(?P<tag>\w+)\n(?P<lines>(?s:.*?))\n@(?P=tag))\n"
    r" # at: (?P<file>.*?)(?:, line (?P<line>\d+)(?:, use (?P<template>.*))?)?\n"
    r" # expanded: (?P<value>.*(?:\n #  .*)*)(?:\n # default: (?P<default>.*))?",
    re.MULTILINE,
)


class Unreadable(Exception):
    """HTCondor cannot read the config as one of the daemons would."""


def config_val(*arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    """Run condor_config_val, with `variables` added to its environment."""
    return subprocess.run(
        ["condor_config_val", *arguments],
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        errors="replace",
    )


def end_last_line(path: str) -> bool:
    """Add the file's final newline and return True if it had none. HTCondor does not count such a line."""
    with open(path, "r+b") as file:
        content = file.read()
        if not content or content.endswith(b"\n"):
            return False
        file.write(b"\n")
        return True


def repair(path: str, line: int) -> None:
    """Remove the file's byte order mark, else blank the rejected line, else empty the file."""
    with open(path, "rb") as file:
        lines = file.read().split(b"\n")
    if lines[0].startswith(codecs.BOM_UTF8):
        lines[0] = lines[0].removeprefix(codecs.BOM_UTF8)
    elif 0 < line <= len(lines) and lines[line - 1].strip():
        lines[line - 1] = b""
    else:
        lines = []
    with open(path, "wb") as file:
        file.write(b"\n".join(lines))


def fatal_errors() -> tuple[list[dict[str, Any]], bool]:
    """Repair the config until it loads. Return each file's first error, and whether it now loads."""
    # Only a file's first error counts, since later ones may follow from the repair.
    errors: dict[str, dict[str, Any]] = {}
    for attempt in range(MAX_REPAIRS):
        result = config_val("-config")
        if not result.returncode:
            return list(errors.values()), True
        found = _FATAL.search(result.stderr)
        line, path = (int(found[1]), found[2].strip()) if found else (0, "")
        if os.path.isfile(path) and end_last_line(path):
            continue
        errors.setdefault(path, {"file": path, "line": line, "words": _FATAL.sub("", result.stderr).strip()})
        if not os.path.isfile(path):
            break
        repair(path, 0 if attempt % 10 == 9 else line)  # A file with so many errors is not config at all.
    return list(errors.values()), False


def raw_values(**variables: str) -> dict[str, str]:
    """Return each knob's value before its macros are expanded."""
    listing = config_val("-dump", **variables).stdout
    return {name.upper(): raw for name, raw in re.findall(r"^([\w.]+) = (.*)", listing, re.MULTILINE)}


def on_a_cycle(raw: dict[str, str]) -> list[str]:
    """Return macros that refer to each other in a circle, whose expansion would never end."""
    uses = {name: set(re.findall(r"\$\(([\w.]+)", text.upper())) - {name} for name, text in raw.items()}
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return list(error.args[1])
    return []


def settings(daemon: str, overrides: dict[str, str]) -> dict[str, dict[str, Any]]:
    """Return every setting as the daemon reads it, with the place of those that a file makes."""
    # This node has not been given the site's interfaces yet.
    any_network = {f"_CONDOR_{daemon}.NETWORK_INTERFACE": "*", f"_CONDOR_{daemon}.ENABLE_IPV6": "auto"}
    dump = config_val("-subsystem", daemon, "-dump", "-verbose", **overrides, **any_network)
    if dump.returncode:
        raise Unreadable(f"For its {daemon}: {dump.stderr.strip()}")
    # The site's own values of those two, which a tool can read on any network.
    own_network = config_val("-dump", "-verbose", "^(NETWORK_INTERFACE|ENABLE_IPV6)$", **overrides).stdout
    found = {}
    for match in _SETTING.finditer(f"{dump.stdout}\n{own_network}"):
        if f"_CONDOR_{match['name']}" in any_network:
            continue
        value = re.sub(r"\n #  ", "\n", match["value"]).strip()
        setting = {"raw": match["raw"] or match["lines"] or "", "value": value}
        if match["line"]:
            setting |= {key: match[key] or "" for key in ("file", "template", "default")}
            setting |= {"line": int(match["line"]), "parses": parses(value), "trouble": file_trouble(value)}
        found[match["name"].upper()] = setting
    return found


def parses(value: str) -> bool:
    """Tell whether the value is a ClassAd expression."""
    try:
        classad2.ExprTree(value)
    except Exception:
        return False
    return True


def file_trouble(value: str) -> str:
    """Say what would keep the file that the value names from running, if anything."""
    path = value if os.path.exists(value) else value.partition(" ")[0]
    if not os.path.isfile(path):
        return "is missing"
    if not os.access(path, os.X_OK):
        return "is not executable"
    with open(path, "rb") as file:
        interpreter = re.match(rb"#! *([^ \t\n]+)(.*)", file.readline(200))
    if interpreter and interpreter[0].endswith(b"\r"):
        return "has Windows line endings, so it cannot run"
    if interpreter and not os.path.exists(interpreter[1]):
        return f"needs {interpreter[1].decode(errors='replace')}, which is missing"
    return ""


def views(overrides: dict[str, str]) -> dict[str, dict[str, Any]]:
    """Return the master's settings, and each daemon's that differ through `if $(IsStartd)` and the like."""
    common = settings("MASTER", overrides)
    found = {"MASTER": common}
    daemons = re.findall(r"\w+", common.get("MASTER.DAEMON_LIST", common["DAEMON_LIST"])["value"].upper())
    for daemon in {"COLLECTOR", "NEGOTIATOR", "SCHEDD", "STARTD"}.intersection(daemons):
        found[daemon] = {n: own for n, own in settings(daemon, overrides).items() if own != common.get(n)}
    return found


def survey(overrides: dict[str, str]) -> dict[str, Any]:
    """Return the whole report, or only its first parts if the config cannot be expanded."""
    errors, loads = fatal_errors()
    report = {"version": config_val("-version").stdout.split()[1], "errors": errors}
    if not loads:
        return report
    sources = config_val("-config")
    report["sources"] = re.findall(r"^\t(.*)", sources.stdout, re.MULTILINE)
    if cycle := on_a_cycle(raw_values()):
        return report | {"cycle": cycle}
    linked = subprocess.run(["link-release-folders"], capture_output=True, text=True)
    if linked.returncode:
        raise Unreadable(linked.stderr.strip())
    own = views({})
    # `STARTD.KNOB` would win over a plain `KNOB`.
    names = [*overrides, *(name for name in own["MASTER"] if name.rpartition(".")[2] in overrides)]
    variables = {f"_CONDOR_{n}": overrides.get(n, overrides.get(n.rpartition(".")[2], "")) for n in names}
    return report | {
        "warnings": sources.stderr.splitlines(),
        "linked": linked.stdout.splitlines(),
        "known": list(raw_values(CONDOR_CONFIG="ONLY_ENV")),
        "own": own,
        "views": views(variables) if variables else own,
        "accounts": [account.pw_name for account in pwd.getpwall()],
    }


if __name__ == "__main__":
    try:
        json.dump(survey(json.load(sys.stdin)), sys.stdout)
    except Unreadable as error:
        json.dump({"errors": [{"file": "", "line": 0, "words": str(error)}]}, sys.stdout)
