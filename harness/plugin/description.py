"""Which pool a test asks for: marker over --htcondor over --pool-file over the defaults."""

from pathlib import Path
from typing import Any

import pytest

from containers.errors import InvalidInput
from containers.images.catalog import anchor_source, check_version
from harness.pool.context import context
from harness.spec.pool import PoolSpec, overlay, read_pool_file


def apply_options(config: pytest.Config) -> None:
    """Check the command line, and have it apply to every pool of the run."""
    folder, before = config.invocation_params.dir, vars(context).copy()
    config.add_cleanup(lambda: vars(context).update(before))
    context.versions = list(dict.fromkeys(map(check_version, config.getoption("htcondor"))))
    # A fixture may change the working folder.
    context.asked_for = {version: anchor_source(version, folder) for version in context.versions}
    if path := config.getoption("pool_file"):
        context.pool_file = read_pool_file(folder / path)
    if engines := config.getoption("chaos_engine"):
        _choose_engine(config, engines)


def _choose_engine(config: pytest.Config, engines: list[str]) -> None:
    from containers.engine import choose_engine

    worker = getattr(config, "workerinput", {}).get("workerid")
    if not worker and len(engines) > max(1, len(config.getoption("tx", []))):
        raise InvalidInput(f"{len(engines)} engines need as many workers. Add -n {len(engines)} or more.")
    choose_engine(engines[int(worker.removeprefix("gw")) % len(engines) if worker else 0])


def version_labels(test: pytest.Item) -> list[str]:
    """Give the version in the id of each run of the test."""
    try:
        if context.versions and not _marked(test).get("htcondor"):
            return list(context.versions)
        return [_label(_described(test))]
    except InvalidInput:
        return ["invalid"]  # The test reports the cause when it is set up, and the others still run.


def pool_arguments(test: pytest.Item) -> dict[str, Any]:
    """Give all of Pool's arguments for that run of the test, so that it can be made during another."""
    label, arguments = test.callspec.params["htcondor_version"], _described(test)  # type: ignore[attr-defined]
    if context.asked_for and not _marked(test).get("htcondor"):
        arguments["htcondor"] = label = context.asked_for.get(label, label)
    if _label(arguments) != label:
        raise InvalidInput(
            "Pin htcondor= on the test, its class or its module, not on one of its parameters."
        )
    return {"folder": Path.cwd(), **arguments}


def _marked(test: pytest.Item) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for marker in test.iter_markers("pool"):  # The closest comes first.
        if marker.args:
            raise InvalidInput(f"@pytest.mark.pool takes keyword arguments only, and got {marker.args[0]!r}.")
        arguments = overlay(marker.kwargs, arguments)
    return arguments


def _described(test: pytest.Item) -> dict[str, Any]:
    return overlay(context.pool_file, _marked(test))


def _label(arguments: dict[str, Any]) -> str:
    return "+".join(PoolSpec.parse(arguments, source="@pytest.mark.pool").versions)
