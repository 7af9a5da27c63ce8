"""Which image each host of a described pool needs."""

from pathlib import Path

from containers.images.build import build_missing, is_built
from containers.images.catalog import Recipe, htcondor_recipe, member_recipe, samba_recipe
from harness.spec.pool import PoolSpec, read_pool_file
from harness.spec.site import OUTSIDER


def _recipes(spec: PoolSpec) -> dict[str, Recipe]:
    needs_samba = {*spec.members, *spec.nodes_in(spec.file_server)}
    found = {name: samba_recipe() for name in spec.controllers}
    for name in spec.names:
        found[name] = (member_recipe if name in needs_samba else htcondor_recipe)(spec.version_of(name))
    if spec.file_server:
        found["fs"] = samba_recipe()
    if spec.outsider:
        found[OUTSIDER] = htcondor_recipe(spec.version_of(spec.names[0]))
    return found


def pool_file_recipes(pool_file: Path, versions: list[str]) -> list[Recipe]:
    """List all that the file's pool needs on each version, or else on its own. Parents come first."""
    if pool_file.is_dir():
        pool_file /= "pool.toml"
    arguments = read_pool_file(pool_file)
    variants = [{**arguments, "htcondor": version} for version in versions] or [arguments]
    recipes = []
    for variant in variants:
        # Parents count too: a site's config is surveyed on the image beneath a domain member's.
        for recipe in _recipes(PoolSpec.parse(variant, source=str(pool_file))).values():
            recipes += recipe.lineage
    return list(dict.fromkeys(recipes))


def images_are_built(spec: PoolSpec) -> bool:
    """Tell whether the pool can start without a build."""
    return all(map(is_built, set(_recipes(spec).values())))


def ensure_images(spec: PoolSpec) -> dict[str, str]:
    """Build what is missing, and give each host's image by its name."""
    needed = _recipes(spec)
    build_missing(needed.values())
    return {name: recipe.tag for name, recipe in needed.items()}
