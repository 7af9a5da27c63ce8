"""Which pool a test asks for: marker over --htcondor over --pool-file over the defaults."""

from typing import Any

import pytest

from containers.errors import InvalidInput
from containers.images.catalog import anchor_source, check_version
from harness.spec.pool import PoolSpec, overlay, read_pool_file

_FILE_ARGUMENTS = pytest.StashKey[dict[str, Any]]()


def apply_options(config: pytest.Config) -> None:
    for version in config.getoption("htcondor"):
        check_version(version)
    if path := config.getoption("pool_file"):
        config.stash[_FILE_ARGUMENTS] = read_pool_file(config.invocation_params.dir / path)
    if engines := config.getoption("engine"):
        _choose_engine(config, engines)


def _choose_engine(config: pytest.Config, engines: list[str]) -> None:
    from containers.engine import choose_engine

    worker = getattr(config, "workerinput", {}).get("workerid")
    if not worker and len(engines) > max(1, len(config.getoption("tx", []))):
        raise InvalidInput(f"{len(engines)} engines need as many workers. Add -n {len(engines)} or more.")
    choose_engine(engines[int(worker.removeprefix("gw")) % len(engines) if worker else 0])


def version_labels(test: pytest.Item) -> list[str]:
    """One for each run of the test."""
    try:
        chosen = (
            [] if _marked(test).get("htcondor") else list(dict.fromkeys(test.config.getoption("htcondor")))
        )
        return chosen or [_label(_described(test))]
    except InvalidInput:
        return ["invalid"]  # The test reports the cause when it is set up, and the others still run.


def pool_arguments(test: pytest.Item) -> dict[str, Any]:
    label, arguments = test.callspec.params["htcondor_version"], _described(test)  # type: ignore[attr-defined]
    if not _marked(test).get("htcondor") and test.config.getoption("htcondor"):
        # A fixture may have changed the working folder since.
        arguments["htcondor"] = label = anchor_source(label, test.config.invocation_params.dir)
    if _label(arguments) != label:
        raise InvalidInput(
            "Pin htcondor= on the test, its class or its module, not on one of its parameters."
        )
    return arguments


def _marked(test: pytest.Item) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for marker in test.iter_markers("pool"):  # The closest comes first.
        if marker.args:
            raise InvalidInput(f"@pytest.mark.pool takes keyword arguments only, and got {marker.args[0]!r}.")
        arguments = overlay(marker.kwargs, arguments)
    return arguments


def _described(test: pytest.Item) -> dict[str, Any]:
    return overlay(test.config.stash.get(_FILE_ARGUMENTS, {}), _marked(test))


def _label(arguments: dict[str, Any]) -> str:
    return "+".join(PoolSpec.parse(arguments, source="@pytest.mark.pool").versions)
