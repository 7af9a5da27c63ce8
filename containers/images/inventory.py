"""The project's images on the engine: listing and removing them."""

from dataclasses import dataclass

from docker.errors import APIError

from containers.engine import engine, engine_errors
from containers.images.base import IMAGE_LABEL, bootstrapped_tag
from containers.images.catalog import REPOSITORY, SUITES, all_recipes, node_recipe
from containers.images.names import short_name


@dataclass(frozen=True)
class StoredImage:
    """A stored image is `current` if this release uses it for one of the named versions."""

    tag: str
    name: str
    """The engine's own name for it, which on Podman begins with a registry."""
    megabytes: int
    current: bool


def stored_images() -> list[StoredImage]:
    """List the project's images newest first, so that children come before their parents."""
    current = {recipe.tag for recipe in all_recipes(list(SUITES))}
    current |= {bootstrapped_tag(node_recipe(version).suite) for version in SUITES}
    with engine_errors("list its images"):
        images = engine().api.images(filters={"label": IMAGE_LABEL})
    # A user's image that is built on ours inherits the label, but not the name.
    return [
        StoredImage(short_name(name), name, image["Size"] // 10**6, short_name(name) in current)
        for image in sorted(images, key=lambda image: image["Created"], reverse=True)
        for name in image["RepoTags"] or []
        if short_name(name).startswith(f"{REPOSITORY}/")
    ]


def remove_image(image: StoredImage) -> bool:
    """Remove the image and return True, or return False if a container is using it."""
    with engine_errors(f"remove {image.tag}"):
        try:
            engine().api.remove_image(image.name)
        except APIError as error:
            if error.status_code != 409:
                raise
            return False
    return True
