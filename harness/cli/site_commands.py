"""The commands for a site's own pool. Each imports its work when it runs, so that --help is quick."""

from pathlib import Path
from typing import Annotated

import typer

from containers.errors import InvalidInput
from containers.images.catalog import check_version
from harness.cli.options import ReportFolder

app = typer.Typer(rich_markup_mode=None)


@app.command()
def check(
    site: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="The site's description. Default: pool.toml.")
    ] = None,
    pool_file: Annotated[Path | None, typer.Option(metavar="FILE", help="The same, as an option.")] = None,
    htcondor: Annotated[
        list[str] | None, typer.Option(metavar="VERSION", help="Repeat it to compare versions.")
    ] = None,
    lint_only: Annotated[bool, typer.Option("--lint-only", help="Only read the config.")] = False,
    drill: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run only this drill; repeatable.")
    ] = None,
    at_once: Annotated[
        int | None, typer.Option("-n", min=1, metavar="N", help="Run N drills at once.")
    ] = None,
    report_folder: ReportFolder = None,
    init: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a first pool.toml for the config in DIR.")
    ] = None,
) -> None:
    """Lint a site's config, run it as a pool, and drill it with faults."""
    if site and pool_file:
        raise InvalidInput("Name the pool file once.")
    path, versions = site or pool_file or Path("pool.toml"), [check_version(v) for v in htcondor or []]
    if init:
        from harness.check.first_draft import write_first_draft

        print(write_first_draft(init, path, versions[-1] if versions else None))
        return
    from harness.cli.check import check_site

    raise typer.Exit(check_site(path, versions, lint_only, drill or [], at_once, report_folder))


@app.command()
def up(
    site: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="Default: pool.toml if there is one, else a plain pool."),
    ] = None,
    pool_file: Annotated[Path | None, typer.Option(metavar="FILE", help="The same, as an option.")] = None,
    htcondor: Annotated[str | None, typer.Option(metavar="VERSION")] = None,
) -> None:
    """Start a pool and keep it until Ctrl-C."""
    from harness.cli.by_hand import keep_up

    keep_up(site or pool_file, htcondor)


@app.command(context_settings={"allow_interspersed_args": False})
def shell(
    node: Annotated[str, typer.Argument(help="A node's name, such as ap.")],
    command: Annotated[list[str] | None, typer.Argument(help="Run this in place of a shell.")] = None,
    user: Annotated[str, typer.Option(metavar="NAME")] = "root",
    pool: Annotated[int | None, typer.Option(metavar="PID", help="Which `up`, if several run.")] = None,
) -> None:
    """Open a shell on a node of the pool that `up` keeps."""
    from harness.cli.by_hand import join

    join(node, command or [], user, pool)
