"""What a check did not try must not look like something that the site passed."""

import pytest

from harness import ExpectationFailed
from harness.check.findings import CheckStep, Finding, with_accepted
from harness.check.outsider import untried
from harness.check.stages import cut_short, status_of
from harness.sites.config import NodeConfig


def step(outcome):
    if outcome in ("passed", "failed"):
        return CheckStep("a step", [Finding("rule", "subject", "", "")] * (outcome == "failed"))
    return CheckStep("a step", interruption=outcome)


@pytest.mark.parametrize(
    ("baseline", "drills", "status"),
    [
        ("passed", [], 0),
        ("passed", ["passed", "skipped"], 0),
        ("passed", ["skipped"], 3),
        ("failed", ["skipped"], 1),
        ("passed", ["passed", "failed"], 1),
        ("passed", ["failed", "error"], 3),
        ("passed", ["passed", "unsupported"], 3),
    ],
)
def test_exit_status(baseline, drills, status):
    assert status_of({"baseline": [step(baseline)], "drills": list(map(step, drills))}) == status


def test_a_drill_whose_job_never_started_cannot_be_accepted():
    drill = cut_short("partition", ExpectationFailed("Expected job 1.0 to log EXECUTE."))
    drill.findings = with_accepted(drill.findings, {finding.id: "Known." for finding in drill.findings})
    assert drill.outcome == "failed"


def test_a_daemon_that_the_outsider_never_met_is_named():
    def config(kind, daemons):
        return NodeConfig(
            kind, {}, {"views": {"MASTER": {"DAEMON_LIST": {"raw": daemons, "value": daemons}}}}
        )

    configs = [config("cm", "MASTER, COLLECTOR, NEGOTIATOR"), config("ce", "MASTER, COLLECTOR, SCHEDD")]
    findings = untried(configs, {("cm", "COLLECTOR"), ("ce", "COLLECTOR")})
    assert [(finding.id, finding.nodes) for finding in findings] == [("outsider-untried:SCHEDD", ("ce",))]
