"""The project's images on the engine: listing and removing them."""

from dataclasses import dataclass

from docker.errors import APIError

from containers.engine import engine, engine_errors
from containers.images.base import IMAGE_LABEL, bootstrapped_tag
from containers.images.catalog import REPOSITORY, SUITES, all_recipes


@dataclass(frozen=True)
class StoredImage:
    """A stored image is `current` if this release uses it for one of the named versions."""

    tag: str
    megabytes: int
    current: bool


def stored_images() -> list[StoredImage]:
    """List the project's images newest first, so that children come before their parents."""
    current = {recipe.tag for recipe in all_recipes(list(SUITES))}
    current |= {bootstrapped_tag(suite) for suite in SUITES.values()}
    with engine_errors("list its images"):
        images = engine().api.images(filters={"label": IMAGE_LABEL})
    # A user's image that is built on ours inherits the label, but not the name.
    return [
        StoredImage(tag, image["Size"] // 10**6, tag in current)
        for image in images
        for tag in image["RepoTags"] or []
        if tag.startswith(f"{REPOSITORY}/")
    ]


def remove_image(image: StoredImage) -> bool:
    """Remove the image and return True, or return False if a container is using it."""
    with engine_errors(f"remove {image.tag}"):
        try:
            engine().api.remove_image(image.tag)
        except APIError as error:
            if error.status_code != 409:
                raise
            return False
    return True
