"""Stage 1: what is wrong with a config before any daemon starts. Pure functions of the survey."""

from collections.abc import Iterator
from dataclasses import replace

from harness.check.findings import Finding, merged
from harness.check.lint import files, obsolete, pool, values
from harness.sites.site import Site

FILE_RULES = (files.syntax, files.template_leftovers, files.backups, files.unread)
VALUE_RULES = (
    values.bad_expressions,
    values.empty_macros,
    values.undefined_entries,
    values.misspelt_knobs,
    files.missing,
    obsolete.knobs,
    obsolete.syntax,
    pool.no_authorization,
)


def lint(site: Site) -> list[Finding]:
    """Apply every rule to every kind of node, and return each mistake once."""
    findings = []
    for kind, config in site.configs.items():
        rules = (*FILE_RULES, *VALUE_RULES) if config.is_readable else FILE_RULES
        for rule in rules:
            findings += [replace(finding, nodes=(kind,)) for finding in rule(config)]
    if all(config.is_readable for config in site.configs.values()):
        findings += [*pool.missing_roles(site), *pool.unknown_collectors(site)]
    return merged(_blame_leftovers(findings))


def _blame_leftovers(findings: list[Finding]) -> Iterator[Finding]:
    """Report a template's left-over in place of the syntax or the expression that it breaks."""
    leftovers = {finding.place: finding for finding in findings if finding.rule == "template-leftover"}
    blocked = {finding.place for finding in findings if finding.blocking}
    for finding in findings:
        if finding.place in leftovers:
            yield replace(leftovers[finding.place], nodes=finding.nodes, blocking=finding.place in blocked)
        else:
            yield finding
