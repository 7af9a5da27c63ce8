"""`check --init`: a first pool.toml, from what a config tree says about itself."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from containers.errors import InvalidInput
from harness.check.lint import files, pool
from harness.sites.addresses import collector_hosts
from harness.sites.config import NodeConfig
from harness.sites.survey import survey
from harness.sites.tree import is_tree
from harness.spec.pool import PoolSpec
from harness.spec.roles import USUAL_NAMES
from harness.spec.site import MAX_KINDS

FILL_IN = "# FILL IN:"
_SHARED = re.compile(r"(?i)common|shared|all|base|global|defaults?")
_TRIAL_DOMAIN = "unknown.test"


def write_first_draft(tree: Path, target: Path, version: str | None) -> str:
    """Write a pool file for the config tree to `target`, and return what to tell the user."""
    if not tree.is_dir():
        raise InvalidInput(
            f"{tree} is not a folder. --init takes the folder that holds your HTCondor config."
        )
    if target.exists():
        raise InvalidInput(f"{target} exists, and is left as it is. Name another file with --pool-file.")
    sources = _sources(Path(os.path.abspath(tree)))
    if len(sources) > MAX_KINDS:
        raise InvalidInput(f"{tree} has more than {MAX_KINDS} folders. Name the one that holds the config.")
    nodes = {f"n{n}": {"hostname": f"n{n}.{_TRIAL_DOMAIN}", "config": own} for n, own in enumerate(sources)}
    configs = survey(PoolSpec.parse({"node": nodes, "folder": os.path.abspath(tree), "htcondor": version}))
    found = [(config, own) for config, own in zip(configs.values(), sources, strict=True) if config.roles]
    if not found:
        raise InvalidInput(
            f"No config in {tree} gives a host a role through DAEMON_LIST or `use ROLE`. "
            "Name a copy of /etc/condor or of config.d, or a folder with one of those for each kind of host."
        )
    text = "\n".join(_lines(found, Path(os.path.abspath(target)).parent)) + "\n"
    try:
        with target.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InvalidInput(f"Cannot write {target}: {error.strerror}.") from None
    return f"Wrote {target}. See to the lines marked FILL IN, then run `condor-chaos check`."


def _sources(tree: Path) -> list[list[Path]]:
    """Return the `config` list of each folder that may be a kind of host."""
    folders = sorted(path for path in tree.iterdir() if path.is_dir() and not path.name.startswith("."))
    if is_tree(tree) or not folders:
        return [[tree]]
    shared = [folder for folder in folders if _SHARED.fullmatch(folder.name)]
    return [[*shared, folder] for folder in folders if folder not in shared] or [shared]


def _lines(found: list[tuple[NodeConfig, list[Path]]], folder: Path) -> Iterator[str]:
    yield f'users = ["alice"]  {FILL_IN} who submits, if your policy asks'
    yield '# subnet = "198.51.100.0/24"  # If it does not follow from ALLOW_WRITE or ALLOW_DAEMON.'
    named = [
        host for config, _ in found for host in collector_hosts(config) if not host.endswith(_TRIAL_DOMAIN)
    ]
    manager = next((host for host in named if re.search("[A-Za-z]", host) and host != "localhost"), "")
    domain = manager.partition(".")[2] or "example.org"
    counts: Counter[str] = Counter()
    for config, sources in sorted(found, key=lambda pair: list(USUAL_NAMES).index(pair[0].roles[0])):
        name = USUAL_NAMES[config.roles[0]]
        counts[name] += 1
        if counts[name] > 1:
            name += f"-{chr(ord('a') + counts[name] - 1)}"
        yield f"\n[node.{name}]  # {', '.join(config.daemons)}"
        if name == USUAL_NAMES["manager"] and manager:
            yield f"hostname = {_quoted(manager)}"
        else:
            yield f'hostname = "{name}.{domain}"  {FILL_IN} its real name'
        yield f"config = [{', '.join(_quoted(os.path.relpath(source, folder)) for source in sources)}]"
        if config.roles == ["execute"]:
            yield "count = 2  # Drills need a second node for jobs to move to."
        if not any(is_tree(source) for source in sources) or any(pool.no_authorization(config)):
            yield f"keep_packaged = true  {FILL_IN} false if the package's files are gone from its config.d"
        missing = [config.value(finding.subject).split()[0] for finding in files.missing(config)]
        if missing:
            yield f"[node.{name}.files]"
            yield from (f'# {_quoted(path)} = "stubs/..."  {FILL_IN} the file, or a stub' for path in missing)
    for role in USUAL_NAMES:
        if not any(role in config.roles for config, _ in found):
            yield f"\n{FILL_IN} no config here has the {role} role. Add a [node.{USUAL_NAMES[role]}] for it."
    yield f'\n[job]\n# submit = {{ accounting_group = "..." }}  {FILL_IN} what your policy demands of a job'


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # A JSON string is a TOML string.
