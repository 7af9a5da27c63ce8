"""What rules an image out, and can be seen without building anything."""

from containers.engine import engine, engine_errors
from containers.errors import InvalidInput
from containers.images.recipe import Recipe
from containers.images.stored import run_script


def refuse_impossible(recipe: Recipe) -> None:
    """Raise InvalidInput if the engine or the user's image cannot take the recipe."""
    if recipe.amd64_only:
        with engine_errors("describe itself"):
            check_architecture(engine().version()["Arch"])
    base_id = recipe.lineage[0].base_id
    if recipe.needs_apt and base_id and not run_script(base_id, "command -v apt-get || true"):
        raise InvalidInput(
            "The domain, the file server and upgrades install Debian's packages, and your image has no apt. "
            "Leave them out for its nodes, or use an image that is based on Debian."
        )


def check_architecture(architecture: str) -> None:
    """Raise InvalidInput unless HTCondor's own Debian repositories have packages for that architecture."""
    if architecture != "amd64":
        raise InvalidInput(
            f"HTCondor's repositories have Debian packages for amd64 only, and the engine is {architecture}. "
            "Use a version's name, debian:SUITE or image:NAME."
        )
