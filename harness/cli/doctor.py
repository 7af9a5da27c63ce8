"""`condor-chaos doctor`: what this machine can do, tried rather than assumed."""

import shlex
import shutil
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from containers import podman
from containers.engine import engine_summary
from containers.errors import HarnessError
from containers.images.base import local_base
from containers.images.build import is_built
from containers.images.catalog import SUITES, htcondor_recipe, node_recipe
from containers.images.needs import unmet_needs
from containers.images.recipe import OWN
from containers.images.sources import OwnImage, parse_source
from harness.cli.engine_trials import Diagnosis, try_engine
from harness.runner.outcomes import Status

COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


def examine(sources: Sequence[str] = ()) -> Status:
    """Print what works and return the exit status. `sources` are examined in place of the named versions."""
    console, status = Console(soft_wrap=True), Status.OK
    for diagnosis in _diagnoses(sources or list(SUITES)):
        level = (f"{diagnosis.level:8}", COLOURS[diagnosis.level])
        console.print(Text.assemble(level, f"{diagnosis.subject:14} {diagnosis.text}"))
        if diagnosis.level == "problem":
            status = Status.HARNESS_FAILED
    return status


def _diagnoses(sources: Sequence[str]) -> Iterator[Diagnosis]:
    try:
        yield Diagnosis("ok", "engine", engine_summary())
        podman.check_usable()
    except HarnessError as error:
        yield Diagnosis("problem", "engine", str(error))
        return
    usable = []
    for source in sources:
        diagnoses = list(_source(source))
        yield from diagnoses
        if not any(diagnosis.level == "problem" for diagnosis in diagnoses):
            usable.append(source)
    for source in [*usable, *SUITES]:
        recipe = node_recipe(source)
        if is_built(recipe):
            yield from try_engine(recipe.tag)
            return
    remedy = "not tried, since that takes an image. Run `condor-chaos images build`, then this again."
    yield Diagnosis("note", "capabilities", remedy)
    yield Diagnosis("note", "kernel", remedy)


def _source(source: str) -> Iterator[Diagnosis]:
    subject, origin = f"image {source}", parse_source(source).origin
    if isinstance(origin, OwnImage):
        try:
            needs = unmet_needs(origin.name)
        except HarnessError as error:
            yield Diagnosis("problem", subject, str(error))
            return
        not_installable = [need.what for need in needs if not need.package]
        if not_installable:
            for what in not_installable:
                yield Diagnosis("problem", subject, f"lacks {what}. Add that to the image.")
            return
        if needs:
            packages = ", ".join(dict.fromkeys(need.package for need in needs))
            text = f"has HTCondor. A layer on top gets these from its apt: {packages}."
            yield Diagnosis("note", subject, text)
        else:
            yield Diagnosis("ok", subject, "has all that a node needs")
    yield _image(source, subject)


def _image(source: str, subject: str) -> Diagnosis:
    recipe = htcondor_recipe(source)
    if is_built(recipe):
        return Diagnosis("ok", subject, recipe.tag)
    text = f"built on first use, or now by `condor-chaos images build --htcondor {shlex.quote(source)}`."
    if recipe.suite != OWN and not local_base(recipe.suite) and not shutil.which("mmdebstrap"):
        text += f" That pulls debian:{recipe.suite}-slim; with no registry, install mmdebstrap first."
    return Diagnosis("note", subject, text)
