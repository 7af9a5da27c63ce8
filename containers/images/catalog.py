"""The recipes that ship with the package. Imports nothing heavy: the plugin reads it in every run."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from containers.archive import File
from containers.errors import HarnessError, InvalidInput
from containers.images.local_files import LocalFile
from containers.images.recipe import OWN, Inputs
from containers.images.recipe import REPOSITORY as REPOSITORY
from containers.images.recipe import Recipe as Recipe
from containers.images.sources import (
    DEFAULT_SUITE,
    RELEASES,
    AptRepository,
    DebFolder,
    DebianBuild,
    Origin,
    OwnImage,
    Source,
    parse_source,
)
from containers.images.sources import DEFAULT_VERSION as DEFAULT_VERSION
from containers.images.sources import SUITES as SUITES
from containers.images.sources import anchor_source as anchor_source


def check_version(version: str) -> str:
    """Return the version's name or other source unchanged, or raise InvalidInput if it is not valid."""
    parse_source(version)
    return version


def check_reported(node: str, asked: str, reported: str) -> None:
    """Raise HarnessError if the node's daemons report another version than its source promises."""
    source = parse_source(asked)
    if not source.promised or f"{reported}.".startswith(f"{source.promised}."):
        return
    cause = "the package's version is not that of its programs."
    if source.patches:
        cause = "the patch is of another version."
    raise HarnessError(f"{node} was to run HTCondor {asked}, but its daemons report {reported}: {cause}")


def node_recipe(version: str = DEFAULT_VERSION) -> Recipe:
    """Return the recipe of the image at the bottom of that version's or source's layers."""
    return htcondor_recipe(version).lineage[0]


def htcondor_recipe(version: str) -> Recipe:
    """Return the recipe of a node with that HTCondor, patched if the source says so."""
    source = parse_source(version)
    recipe = _unpatched(source)
    patch = tuple(entry for path in source.patches for entry in _patch_inputs(path))
    return Recipe("patch", recipe.suite, recipe, inputs=patch) if patch else recipe


def upgrade_recipe(image_id: str, version: str) -> Recipe:
    """Return the recipe that upgrades the image, and keeps the packages that the upgrade took."""
    source = parse_source(version)
    if isinstance(source.origin, OwnImage) or source.patches:
        raise InvalidInput(f"An upgrade installs packages, so it takes no image or patch: {version!r}.")
    recipe = _unpatched(source)
    return replace(recipe, parent=None, base_id=image_id, inputs=(*recipe.inputs, _setting("keep", "")))


def samba_recipe() -> Recipe:
    """Return the recipe of domain controllers and file servers."""
    return Recipe("samba", node_recipe().suite, node_recipe())


def member_recipe(version: str) -> Recipe:
    """Return the recipe of an HTCondor node that can join the domain."""
    parent = htcondor_recipe(version)
    return Recipe("member", parent.suite, parent, donor=samba_recipe(), needs_apt=True)


def all_recipes(versions: list[str]) -> list[Recipe]:
    """List all that pools of these versions can need, parents first. Other sources get no domain images."""
    recipes = []
    for version in versions:
        last = member_recipe(version) if version in SUITES else htcondor_recipe(version)
        recipes += last.lineage
    return list(dict.fromkeys(recipes))


def _unpatched(source: Source) -> Recipe:
    origin = source.origin
    if isinstance(origin, OwnImage):
        from containers.images.stored import image_id

        return Recipe("own-image", OWN, base_id=image_id(origin.name), has_trial=True)
    # Next year's testing could not go back to a build's date, while stable can always move forward to it.
    base_suite = DEFAULT_SUITE if isinstance(origin, DebianBuild) else origin.suite
    return Recipe(
        "htcondor",
        origin.suite,
        Recipe("node", base_suite),
        inputs=(_setting("suite", origin.suite), _setting("promised", source.promised), *_inputs(origin)),
        needs_apt=True,
        amd64_only=isinstance(origin, AptRepository) and origin.line.startswith(f"{RELEASES}/debian/"),
        has_trial=not isinstance(origin, DebFolder),
    )


def _inputs(origin: Origin) -> Inputs:
    """Lay out the files from which recipes/htcondor/install-htcondor learns where the package is."""
    inputs: Inputs = ()
    if isinstance(origin, DebianBuild):
        inputs += (_setting("build", origin.version), _setting("snapshot", origin.snapshot))
    if isinstance(origin, DebFolder):
        inputs += tuple((f"source/debs/{deb.name}", LocalFile.at(deb)) for deb in origin.debs)
    if isinstance(origin, AptRepository):
        key = origin.key
        inputs += (
            _setting("repository", origin.line),
            _setting("version", origin.version),
            ("source/key", LocalFile.at(key)) if isinstance(key, Path) else _setting("key-url", key),
        )
    return inputs


def _setting(name: str, value: str) -> tuple[str, File]:
    return f"source/{name}", File(f"{value}\n".encode())


def _patch_inputs(path: Path) -> Iterator[tuple[str, LocalFile]]:
    """Lay out the files that recipes/patch/lay-patch reads."""
    if path.is_file():
        yield f"patch/by-name/{path.name}", LocalFile.at(path)
        return
    for file in filter(Path.is_file, sorted(path.rglob("*"))):
        yield f"patch/by-path/{file.relative_to(path)}", LocalFile.at(file)
