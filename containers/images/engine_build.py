"""One build on the engine: its arguments, its progress and its failure."""

import io
import time
from collections.abc import Callable

from containers.archive import File, pack
from containers.engine import engine
from containers.images import settings
from containers.images.base import IMAGE_LABEL, build_failure
from containers.images.names import stored_name
from containers.images.recipe import Recipe

SILENCE_TIMEOUT = 600
PROGRESS_INTERVAL = 3.0


def run_build(recipe: Recipe, sources: list[str], report: Callable[[str], None]) -> None:
    """Build the recipe from its parent's image and then its donor's, or raise HarnessError."""
    authorities = {"tools/etc/condor-chaos/extra-ca.pem": File(settings.extra_authorities())}
    messages = engine().api.build(
        fileobj=io.BytesIO(pack(recipe.context | authorities)),
        custom_context=True,
        tag=recipe.tag,
        buildargs={
            **dict(zip(("PARENT", "DONOR"), sources, strict=False)),
            "SUITE": recipe.suite,
            "CHECK_ONLY": "yes" if recipe.check_only else "",
            "APT_OPTIONS": " ".join(f"-o {option}" for option in settings.apt_options()),
            "MIRROR": settings.mirror(),
            "SNAPSHOTS": settings.snapshots(),
            # Engines keep these out of the finished image, as long as no Dockerfile declares them.
            **settings.proxies(),
        },
        labels={IMAGE_LABEL: recipe.name},
        network_mode="host",  # The mirror may be reachable from the host alone.
        nocache=recipe.check_only,
        forcerm=True,
        rm=True,
        decode=True,
        timeout=SILENCE_TIMEOUT,
    )
    output, reported = "", time.monotonic()
    for message in messages:
        output += message.get("stream", "")
        if "errorDetail" in message:
            raise build_failure(f"the image {recipe}", output, message["errorDetail"].get("message", ""))
        if output.strip() and time.monotonic() - reported > PROGRESS_INTERVAL:
            report(output.strip().splitlines()[-1][:100])
            reported = time.monotonic()
    if not stored_name(recipe.tag):
        raise build_failure(f"the image {recipe}", output, f"The build ended, but left no {recipe.tag}.")
