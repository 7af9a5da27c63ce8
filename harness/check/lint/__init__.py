"""Stage 1: what is wrong with a config before any daemon starts. Pure functions of the survey."""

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
    findings = []
    for kind, config in site.configs.items():
        for rule in FILE_RULES + VALUE_RULES if config.is_readable else FILE_RULES:
            findings += [replace(finding, nodes=(kind,)) for finding in rule(config)]
    if all(config.is_readable for config in site.configs.values()):
        findings += [*pool.missing_roles(site), *pool.unknown_collectors(site)]
    # A left-over also breaks the syntax or the expression around it. It is the cause, so it stands alone.
    leftovers = {f.place: f for f in findings if f.rule == "template-leftover"}
    return merged(
        replace(
            leftovers[f.place],
            nodes=f.nodes,
            blocking=any(g.blocking for g in findings if g.place == f.place),
        )
        if f.place in leftovers
        else f
        for f in findings
    )
