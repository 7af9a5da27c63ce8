"""`condor-chaos doctor`: what this machine can do, tried rather than assumed."""

import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rich.console import Console
from rich.text import Text

from containers.engine import engine_summary
from containers.errors import HarnessError
from containers.features import FEATURES
from containers.images.base import local_base
from containers.images.build import is_built
from containers.images.catalog import SUITES, htcondor_recipe, node_recipe
from containers.images.needs import unmet_needs
from containers.images.recipe import OWN
from containers.images.sources import OwnImage, parse_source
from containers.network import Network
from containers.node import Node
from harness.runner.outcomes import Status

COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "problem"]
    subject: str
    text: str


def examine(sources: Sequence[str] = ()) -> Status:
    """`sources` are examined in place of the named versions."""
    console, status = Console(soft_wrap=True), Status.OK
    for finding in _findings(sources or list(SUITES)):
        level = (f"{finding.level:8}", COLOURS[finding.level])
        console.print(Text.assemble(level, f"{finding.subject:14} {finding.text}"))
        if finding.level == "problem":
            status = Status.HARNESS_FAILED
    return status


def _findings(sources: Sequence[str]) -> Iterator[Finding]:
    try:
        yield Finding("ok", "engine", engine_summary())
    except HarnessError as error:
        yield Finding("problem", "engine", str(error))
        return
    usable = []
    for source in sources:
        findings = list(_source(source))
        yield from findings
        usable += [] if any(finding.level == "problem" for finding in findings) else [source]
    if image := next((r.tag for r in map(node_recipe, [*usable, *SUITES]) if is_built(r)), None):
        yield from _trial_node(image)
    else:
        remedy = "not tried, since that takes an image. Run `condor-chaos images build`, then this again."
        yield Finding("note", "capabilities", remedy)
        yield Finding("note", "kernel", remedy)


def _source(source: str) -> Iterator[Finding]:
    subject, origin = f"image {source}", parse_source(source).origin
    try:
        needs = unmet_needs(origin.name) if isinstance(origin, OwnImage) else None
    except HarnessError as error:
        yield Finding("problem", subject, str(error))
        return
    if hopeless := [need.what for need in needs or () if not need.package]:
        yield from (Finding("problem", subject, f"lacks {what}. Add that to the image.") for what in hopeless)
        return
    if needs:
        packages = ", ".join(dict.fromkeys(need.package for need in needs))
        yield Finding("note", subject, f"has HTCondor. A layer on top gets these from its apt: {packages}.")
    elif needs is not None:
        yield Finding("ok", subject, "has all that a node needs")
    yield _image(source, subject)


def _image(source: str, subject: str) -> Finding:
    recipe = htcondor_recipe(source)
    if is_built(recipe):
        return Finding("ok", subject, recipe.tag)
    text = f"built on first use, or now by `condor-chaos images build --htcondor {shlex.quote(source)}`."
    if recipe.suite != OWN and not local_base(recipe.suite) and not shutil.which("mmdebstrap"):
        text += f" That pulls debian:{recipe.suite}-slim; with no registry, install mmdebstrap first."
    return Finding("note", subject, text)


def _trial_node(image: str) -> Iterator[Finding]:
    network = Network(["trial"])
    node = Node("trial", image, network)
    node.capabilities += ["LINUX_IMMUTABLE", "SYS_PTRACE"]  # As execute nodes and fast clocks have.
    try:
        network.create()
        node.start()
        yield Finding(
            "ok", "capabilities", f"a node starts on an isolated network with {', '.join(node.capabilities)}"
        )
        for feature in FEATURES:
            if feature.works_on(node):
                yield Finding("ok", "kernel", feature.name)
            else:
                lack = f"lacks {feature.name}, so tests that need it end as unsupported. {feature.remedy}"
                yield Finding("note", "kernel", lack)
    except HarnessError as error:
        remedy = f"The engine must allow bridge networks, tmpfs and {', '.join(node.capabilities)}."
        yield Finding("problem", "capabilities", f"{error} {remedy}")
    finally:
        node.stop()
        network.remove()
