"""Building an image on first use, once, however many workers ask."""

import io
import os
import sys
import time
from collections.abc import Callable

from filelock import FileLock, Timeout

from containers.archive import pack
from containers.engine import engine, engine_errors, shared_folder
from containers.errors import HarnessError
from containers.images.base import IMAGE_LABEL, apt_options, build_failure, is_present, obtain_base
from containers.images.catalog import Recipe

SILENCE_TIMEOUT = 600
LOCK_TIMEOUT = 3600
PROGRESS_INTERVAL = 3.0

# A build that failed is not tried again by each later test of the run.
_failures: dict[str, str] = {}


def is_built(recipe: Recipe) -> bool:
    """Tell whether the engine has the recipe's current image."""
    with engine_errors("list its images"):
        return is_present(recipe.tag)


def ensure_image(recipe: Recipe) -> str:
    """Return the image's tag, after building it if need be. A build shows its progress on stderr."""
    if is_built(recipe):
        return recipe.tag
    if recipe.tag in _failures:
        raise HarnessError(_failures[recipe.tag])
    sources = [ensure_image(source) for source in recipe.sources]
    started = time.monotonic()

    def report(step: str) -> None:
        print(f"[image {recipe}, {time.monotonic() - started:.0f} s] {step}", file=sys.stderr, flush=True)

    lock = FileLock(shared_folder("builds") / f"{recipe.name}-{recipe.suite}.lock")
    try:
        with lock.acquire(LOCK_TIMEOUT), engine_errors(f"build the image {recipe}"):
            if not is_present(recipe.tag):
                if not sources:
                    sources = [recipe.base_id or obtain_base(recipe.suite, report)]
                _build(recipe, sources, report)
    except Timeout:
        raise HarnessError(f"Another run has been building {recipe} for over {LOCK_TIMEOUT} s.") from None
    except HarnessError as error:
        _failures[recipe.tag] = str(error)
        raise
    return recipe.tag


def _build(recipe: Recipe, sources: list[str], report: Callable[[str], None]) -> None:
    report("building (first use only)")
    # Docker keeps proxy arguments out of the finished image.
    proxies = {
        name: os.environ[name] for name in ("http_proxy", "https_proxy", "no_proxy") if name in os.environ
    }
    messages = engine().api.build(
        fileobj=io.BytesIO(pack(recipe.context)),
        custom_context=True,
        tag=recipe.tag,
        buildargs={
            **dict(zip(("PARENT", "DONOR"), sources, strict=False)),
            "APT_OPTIONS": " ".join(f"-o {o}" for o in apt_options()),
            **proxies,
        },
        labels={IMAGE_LABEL: recipe.name},
        network_mode="host",  # The mirror may be reachable from the host alone.
        forcerm=True,
        rm=True,
        decode=True,
        timeout=SILENCE_TIMEOUT,
    )
    output, reported = "", time.monotonic()
    for message in messages:
        output += message.get("stream", "")
        if "error" in message:
            raise build_failure(f"the image {recipe}", f"{output}\n{message['error']}")
        if time.monotonic() - reported > PROGRESS_INTERVAL:
            report(output.strip().splitlines()[-1][:100])
            reported = time.monotonic()
    report("built")
