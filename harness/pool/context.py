"""What the run that a Pool is made in has to say about it. The pytest plugin fills this in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from containers.errors import InvalidInput
from pytest_condor_chaos.starts import announce


@dataclass
class Context:
    """Outside pytest it stays empty."""

    asked_for: Mapping[str, str] = field(default_factory=dict)
    """Each --htcondor, and the same with full paths."""
    versions: Sequence[str] = ()
    """The one of those that the running test is on, or else all of them."""
    pool_file: Mapping[str, Any] = field(default_factory=dict)

    def on_start(self, pool: object) -> None:
        """Have pytest, if it is running, judge that pool and collect its evidence."""
        announce(pool, self.versions)

    def with_version(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Add the run's version to Pool's arguments, unless they name their own."""
        if arguments.get("htcondor") or not self.versions:
            return dict(arguments)
        if len(self.versions) > 1:
            raise InvalidInput(
                f"The run is on {' and '.join(self.versions)}, and this Pool would test only one of them. "
                "Make it in a test or function fixture that takes `htcondor_version`, or pin htcondor=."
            )
        return {**arguments, "htcondor": self.asked_for[self.versions[0]]}


context = Context()
