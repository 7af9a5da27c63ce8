"""The recipes that ship with the package. Imports nothing heavy: the plugin reads it in every run."""

from collections.abc import Iterator
from pathlib import Path

from containers.archive import File
from containers.errors import HarnessError, InvalidInput
from containers.images.local_files import LocalFile
from containers.images.recipe import OWN, Inputs
from containers.images.recipe import REPOSITORY as REPOSITORY
from containers.images.recipe import Recipe as Recipe
from containers.images.sources import DEFAULT_VERSION as DEFAULT_VERSION
from containers.images.sources import SUITES as SUITES
from containers.images.sources import AptRepository, DebFolder, DebianSuite, Origin, OwnImage, parse_source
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
    if isinstance(source.origin, DebianSuite):
        cause = (
            f"{'the patch or ' if source.patches else ''}Debian's package has moved on to another series. "
            f"To test it all the same, ask for debian:{source.origin.suite}."
        )
    raise HarnessError(f"{node} was to run HTCondor {asked}, but its daemons report {reported}: {cause}")


def node_recipe(version: str = DEFAULT_VERSION) -> Recipe:
    """Return the recipe of the image at the bottom of that version's or source's layers."""
    return htcondor_recipe(version).lineage[0]


def htcondor_recipe(version: str) -> Recipe:
    """Return the recipe of a node with that HTCondor, patched if the source says so."""
    source = parse_source(version)
    recipe = _unpatched(source.origin)
    patch = tuple(entry for path in source.patches for entry in _patch_inputs(path))
    return Recipe("patch", recipe.suite, recipe, inputs=patch) if patch else recipe


def upgrade_recipe(image_id: str, version: str) -> Recipe:
    """Return the recipe that upgrades the image, and keeps the packages that the upgrade took."""
    source = parse_source(version)
    if isinstance(source.origin, OwnImage) or source.patches:
        raise InvalidInput(f"An upgrade installs packages, so it takes no image or patch: {version!r}.")
    inputs = (*_package_inputs(source.origin), _setting("keep", ""))
    return Recipe("packages", source.origin.suite, inputs=inputs, base_id=image_id)


def samba_recipe() -> Recipe:
    """Return the recipe of domain controllers and file servers."""
    return Recipe("samba", node_recipe().suite, node_recipe())


def member_recipe(version: str) -> Recipe:
    """Return the recipe of an HTCondor node that can join the domain."""
    parent = htcondor_recipe(version)
    return Recipe("member", parent.suite, parent, donor=samba_recipe())


def all_recipes(versions: list[str]) -> list[Recipe]:
    """List all that pools of these versions can need, parents first. Other sources get no domain images."""
    recipes = []
    for version in versions:
        last = member_recipe(version) if version in SUITES else htcondor_recipe(version)
        recipes += last.lineage
    return list(dict.fromkeys(recipes))


def _unpatched(origin: Origin) -> Recipe:
    if isinstance(origin, OwnImage):
        from containers.images.stored import image_id

        installer = ("install-packages", node_recipe().files["/install-packages"])
        return Recipe("own-image", OWN, inputs=(installer,), base_id=image_id(origin.name))
    node = Recipe("node", origin.suite)
    if isinstance(origin, DebianSuite):
        return Recipe("htcondor", origin.suite, node)
    return Recipe("packages", origin.suite, node, inputs=_package_inputs(origin))


def _package_inputs(origin: DebianSuite | AptRepository | DebFolder) -> Inputs:
    """Lay out the files that recipes/packages/install-htcondor reads."""
    inputs: Inputs = (_setting("suite", origin.suite),)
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
