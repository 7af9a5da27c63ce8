"""What a check finds, and how each of its steps ended."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from harness.sites.config import Place

Severity = Literal["error", "warning", "accepted"]
Outcome = Literal["passed", "failed", "error", "unsupported", "not run"]


@dataclass(frozen=True)
class Finding:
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
        return f"{self.rule}:{self.subject}"

    def __str__(self) -> str:
        place = f"{self.place}: " if self.place else ""
        nodes = f" on {', '.join(self.nodes)}" if self.nodes else ""
        label = "Reason" if self.severity == "accepted" else "Remedy"
        body = f"{self.message}\n{label}: {self.remedy}".replace("\n", "\n    ")
        return f"{place}{self.severity} [{self.id}]{nodes}\n    {body}"


@dataclass
class Step:
    name: str
    findings: list[Finding] = field(default_factory=list)
    summary: str = ""
    """What was seen, or why nothing was."""
    interruption: Literal["error", "unsupported", "not run"] | None = None

    @property
    def outcome(self) -> Outcome:
        failed = any(finding.severity == "error" for finding in self.findings)
        return self.interruption or ("failed" if failed else "passed")

    @property
    def gist(self) -> str:
        """One line on what was seen."""
        severities = [finding.severity for finding in self.findings]
        counts = [
            f"{count} {kind}{'s' * (count > 1 and kind != 'accepted')}"
            for kind in ("error", "warning", "accepted")
            if (count := severities.count(kind))
        ]
        return "; ".join(filter(None, [self.summary.partition("\n")[0], ", ".join(counts)]))

    @property
    def blocks(self) -> bool:
        return bool(self.interruption) or any(finding.blocking for finding in self.findings)


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """One for each mistake, however many nodes read the file. In the order of their places."""
    nodes: dict[Finding, dict[str, None]] = {}
    for finding in findings:
        nodes.setdefault(replace(finding, nodes=()), {}).update(dict.fromkeys(finding.nodes))
    once = [replace(finding, nodes=tuple(names)) for finding, names in nodes.items()]
    return sorted(once, key=lambda f: (str(f.place.file), f.place.line) if f.place else ("~", 0))


def with_accepted(findings: Iterable[Finding], reasons: Mapping[str, str]) -> list[Finding]:
    return [
        replace(finding, severity="accepted", remedy=reasons[finding.id])
        if finding.id in reasons and not finding.blocking
        else finding
        for finding in findings
    ]
