"""Building images on first use, once, however many workers ask."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from containers import podman
from containers.engine import engine, engine_errors, shared_folder
from containers.errors import HarnessError, InvalidInput
from containers.images.base import obtain_base
from containers.images.engine_build import run_build
from containers.images.names import stored_name
from containers.images.obstacles import refuse_impossible
from containers.images.recipe import Recipe

LOCK_TIMEOUT = 3600

# A build that failed is not tried again by each later test of the run.
_failures: dict[str, str] = {}


def is_built(recipe: Recipe) -> bool:
    """Tell whether the engine has the recipe's current image."""
    with engine_errors("list its images"):
        return bool(stored_name(recipe.tag))


def ensure_image(recipe: Recipe) -> str:
    """Return the image's tag, after building it if need be. A build shows its progress on stderr."""
    build_missing([recipe])
    return recipe.tag


def build_missing(recipes: Iterable[Recipe]) -> None:
    """Build those that the engine lacks. What cannot be had is refused before the first of them is built."""
    missing = list(dict.fromkeys(_unbuilt(recipes)))
    if missing:
        podman.check_usable()
    for recipe in missing:
        if recipe.tag in _failures:
            raise HarnessError(_failures[recipe.tag])
        refuse_impossible(recipe)
    for recipe in missing[1:]:  # The first finds out as soon by itself.
        if recipe.has_trial:
            _try_source(recipe)
    for recipe in missing:
        _build(recipe)


def _unbuilt(recipes: Iterable[Recipe]) -> Iterator[Recipe]:
    """Yield each recipe that has no image, after those that it needs and that have none."""
    for recipe in dict.fromkeys(recipes):
        if not is_built(recipe):
            yield from _unbuilt(recipe.sources)
            yield recipe


def _try_source(recipe: Recipe) -> None:
    with _turn_to_build(recipe) as report:
        if not is_built(recipe):
            report("checking that it can be had")
            run_build(recipe.trial, [_base(recipe, report)], report)
            engine().api.remove_image(stored_name(recipe.trial.tag) or recipe.trial.tag)


def _build(recipe: Recipe) -> None:
    with _turn_to_build(recipe) as report:
        if not is_built(recipe):
            sources = [stored_name(source.tag) or source.tag for source in recipe.sources]
            sources = sources or [_base(recipe, report)]
            report("building (first use only)")
            run_build(recipe, sources, report)
            report("built")


def _base(recipe: Recipe, report: Callable[[str], None]) -> str:
    """Return the image beneath all of the recipe's layers."""
    lowest = recipe.lineage[0]
    if lowest.base_id:
        return lowest.base_id
    with _lock(f"debian-{lowest.suite}"):
        return obtain_base(lowest.suite, report)


@contextmanager
def _turn_to_build(recipe: Recipe) -> Iterator[Callable[[str], None]]:
    """Keep other workers from building the recipe, and give a function that reports progress."""
    started = time.monotonic()

    def report(step: str) -> None:
        print(f"[image {recipe}, {time.monotonic() - started:.0f} s] {step}", file=sys.stderr, flush=True)

    try:
        with _lock(f"{recipe.name}-{recipe.suite}"), engine_errors(f"build the image {recipe}"):
            yield report
    except InvalidInput:
        raise  # A bad setting costs nothing to find again.
    except HarnessError as error:
        _failures[recipe.tag] = str(error)
        raise


@contextmanager
def _lock(name: str) -> Iterator[None]:
    try:
        held = FileLock(shared_folder("builds") / f"{name}.lock").acquire(LOCK_TIMEOUT)
    except Timeout:
        raise HarnessError(f"Another run has been building {name} for over {LOCK_TIMEOUT} s.") from None
    with held:
        yield
