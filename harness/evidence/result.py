"""What one test or check came to on one HTCondor version."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from containers.errors import unknown
from harness.evidence.recording import Recording

# The gravest first. The last two are pytest's own, and a test has them only by its author's wish.
Outcome = Literal["error", "failed", "unsupported", "skipped", "xfailed", "passed"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


@dataclass(frozen=True)
class Result:
    """What one test or step came to on one version."""

    name: str
    """The row of the table. `group::test` gives JUnit its class name."""
    version: str
    """The column of the table: the version or source as it was asked for."""
    outcome: Outcome
    message: str = ""
    details: str = ""
    """The traceback and captured output."""
    reported: str = ""
    """The exact versions that the daemons report, joined by `+`."""
    verdict: str = ""
    figures: Sequence[str] = ()
    rerun: str = ""
    seconds: float = 0
    bundle: Path | None = None
    outline: Recording | None = field(default=None, repr=False)
    """Faults and job events, for the timeline of a result that has no bundle."""

    def __post_init__(self) -> None:
        if self.outcome not in OUTCOMES:
            raise unknown("outcome", self.outcome, OUTCOMES)

    @property
    def title(self) -> str:
        """Its name, with the version."""
        return f"{self.name}[{self.version}]" if self.version else self.name

    @property
    def went_wrong(self) -> bool:
        """Whether it is a failure or an error."""
        return self.outcome in ("error", "failed")

    @property
    def shown_verdict(self) -> str:
        """After an error, or in a test that was left out, no verdict holds."""
        return self.verdict if self.outcome in ("passed", "failed", "xfailed") else ""

    @property
    def label(self) -> str:
        """What a table shows."""
        if not self.shown_verdict:
            return self.outcome
        return self.verdict if self.outcome == "passed" else f"{self.outcome} ({self.verdict})"

    @property
    def tone(self) -> str:
        """What picks its colour."""
        return self.verdict if self.outcome == "passed" and self.verdict else self.outcome

    def as_json(self) -> dict[str, Any]:
        """Give its fields as results.json and bundles hold them."""
        fields = {name: value for name, value in vars(self).items() if name not in ("bundle", "outline")}
        return fields | {"verdict": self.shown_verdict, "figures": list(self.figures)}


def count_outcomes(results: Iterable[Result]) -> dict[Outcome, int]:
    """Count the results of each outcome, the gravest first."""
    counts = Counter(result.outcome for result in results)
    return {outcome: counts[outcome] for outcome in OUTCOMES}
