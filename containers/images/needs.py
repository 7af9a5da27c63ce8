"""What a user's own image lacks to be a node."""

from typing import NamedTuple

from containers.images.catalog import Recipe
from containers.images.recipe import OWN
from containers.images.stored import image_id, run_script


class Need(NamedTuple):
    """A need is something that a node must have and the image lacks."""

    package: str
    """The harness installs this to meet the need. It is empty if the user must see to it."""
    what: str


def unmet_needs(image: str) -> list[Need]:
    """Look into the image, and list what it lacks."""
    script = Recipe("own-image", OWN).files["/unmet-needs"].content.decode()
    return [Need(*line.split("|")) for line in run_script(image_id(image), script).splitlines()]
