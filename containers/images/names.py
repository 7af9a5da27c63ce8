"""Images' names as each engine spells them."""

import re

from containers.engine import engine


def short_name(stored: str) -> str:
    """Drop the registry that Podman puts before a name that has none."""
    return re.sub(r"^(localhost|docker\.io(/library)?)/", "", stored)


def stored_name(tag: str) -> str | None:
    """Return the engine's own name for the image with that tag, or None if it has no such image."""
    # Podman's filter also takes any name that merely ends in the tag.
    for image in engine().api.images(name=tag):
        for name in image["RepoTags"] or []:
            if short_name(name) == tag:
                return str(name)
    return None
