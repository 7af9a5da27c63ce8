"""What a check finds, and how each of its steps ended."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from harness.evidence.result import Outcome
from harness.sites.config import Place

Severity = Literal["error", "warning", "accepted"]


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a site, and what to do about it."""

    rule: str
    subject: str
    message: str
    remedy: str
    place: Place | None = None
    severity: Severity = "error"
    blocking: bool = False
    """The later stages cannot run with it, so it cannot be accepted either."""
    nodes: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        """What [check.accept] calls it."""
        return f"{self.rule}:{self.subject}"

    def __str__(self) -> str:
        place = f"{self.place}: " if self.place else ""
        nodes = f" on {', '.join(self.nodes)}" if self.nodes else ""
        label = "Reason" if self.severity == "accepted" else "Remedy"
        body = f"{self.message}\n{label}: {self.remedy}".replace("\n", "\n    ")
        return f"{place}{self.severity} [{self.id}]{nodes}\n    {body}"


@dataclass
class CheckStep:
    """One row of a check's report."""

    name: str
    findings: list[Finding] = field(default_factory=list)
    summary: str = ""
    """What was seen, or why nothing was."""
    interruption: Outcome | None = None

    @property
    def outcome(self) -> Outcome:
        """It has failed if a finding is an error, unless it did not run to its end."""
        failed = any(finding.severity == "error" for finding in self.findings)
        return self.interruption or ("failed" if failed else "passed")

    @property
    def gist(self) -> str:
        """One line on what was seen."""
        counts = []
        for kind, plural in (("error", "errors"), ("warning", "warnings"), ("accepted", "accepted")):
            if count := sum(finding.severity == kind for finding in self.findings):
                counts.append(f"{count} {kind if count == 1 else plural}")
        return "; ".join(filter(None, [self.summary.partition("\n")[0], ", ".join(counts)]))

    @property
    def blocks(self) -> bool:
        """Whether the later stages cannot run."""
        return bool(self.interruption) or any(finding.blocking for finding in self.findings)


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Give one finding for each mistake, however many nodes read the file, in the order of their places."""
    nodes: dict[Finding, dict[str, None]] = {}
    for finding in findings:
        nodes.setdefault(replace(finding, nodes=()), {}).update(dict.fromkeys(finding.nodes))
    once = [replace(finding, nodes=tuple(names)) for finding, names in nodes.items()]
    return sorted(once, key=lambda f: (str(f.place.file), f.place.line) if f.place else ("~", 0))


def with_accepted(findings: Iterable[Finding], reasons: Mapping[str, str]) -> list[Finding]:
    """Mark the findings that pool.toml accepts, with its reason."""
    return [
        replace(finding, severity="accepted", remedy=reasons[finding.id])
        if finding.id in reasons and not finding.blocking
        else finding
        for finding in findings
    ]
