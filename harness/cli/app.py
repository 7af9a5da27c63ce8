"""The commands and their options. Each imports its work when it runs, so that --help is quick."""

import sys
import traceback
from pathlib import Path
from typing import Annotated, Literal

import typer

from containers.errors import HarnessError, Unsupported
from containers.images.catalog import DEFAULT_VERSION, SUITES, check_version
from harness.cli import site_commands
from harness.cli.options import ReportFolder
from harness.runner.outcomes import Status, ending_of, exit_status

app = typer.Typer(
    help="Break real HTCondor pools in containers, and check what they do.",
    epilog="Exit status: 0 all as expected, 1 the pool misbehaved, 2 bad input, "
    "3 the harness failed or nothing ran.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
images = typer.Typer(
    help="Build, list and remove the node images.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(site_commands.app)
app.add_typer(images, name="images")

Versions = Annotated[
    list[str] | None,
    typer.Option("--htcondor", metavar="VERSION", help=f"{', '.join(SUITES)} or a source; repeatable."),
]


def main() -> None:
    """Run the command, and let no error end in a status that would blame the pool."""
    try:
        app()
    except (HarnessError, Unsupported) as error:
        print(f"condor-chaos: {error}", file=sys.stderr)
        sys.exit(exit_status([ending_of(error)]))
    except Exception:
        traceback.print_exc()
        sys.exit(Status.HARNESS_FAILED)


@app.command()
def run(
    scenarios: Annotated[
        list[str] | None,
        typer.Argument(help="Names from `list`, or your own test files. Default: all scenarios."),
    ] = None,
    htcondor: Versions = None,
    pool_file: Annotated[Path | None, typer.Option(metavar="FILE", help="A pool.toml for the pools.")] = None,
    workers: Annotated[
        str | None, typer.Option("-n", metavar="N", help="Run N tests at once, or auto.")
    ] = None,
    engines: Annotated[
        list[str] | None,
        typer.Option("--engine", metavar="URL", help="unix://PATH or ssh://HOST; repeatable."),
    ] = None,
    expect: Annotated[
        Literal["fixed", "reproduced"] | None, typer.Option(help="Fail each bug test with another verdict.")
    ] = None,
    report_folder: ReportFolder = None,
    bundles: Annotated[
        Literal["failed", "all", "none"],
        typer.Option("--chaos-bundles", help="Which tests leave a bundle of logs, ads and config."),
    ] = "failed",
) -> None:
    """Run scenarios on real pools."""
    from harness.cli.run import RunRequest, run_scenarios

    request = RunRequest(
        scenarios or [], _checked(htcondor), pool_file, workers, engines or [], expect, report_folder, bundles
    )
    raise typer.Exit(run_scenarios(request))


@app.command()
def soak(
    seed: Annotated[int | None, typer.Option(metavar="N", help="Picks the plan. Default: a new one.")] = None,
    minutes: Annotated[
        float, typer.Option(min=0, max=1440, metavar="N", help="Real minutes in which faults begin.")
    ] = 4,
    shrink_minutes: Annotated[
        float, typer.Option(min=0, max=1440, metavar="N", help="Real minutes for shrinking; 0 for none.")
    ] = 5,
    faults: Annotated[bool, typer.Option(help="Without them, only the workload runs.")] = True,
    plan: Annotated[Path | None, typer.Option(metavar="FILE", help="Run this saved plan.")] = None,
    htcondor: Versions = None,
    pool_file: Annotated[Path | None, typer.Option(metavar="FILE", help="A pool.toml for the pool.")] = None,
    clock: Annotated[
        float | None, typer.Option(min=1, metavar="RATE", help="Pool seconds per real second. Default: 30.")
    ] = None,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="INVARIANT", help="Look past this one; repeatable.")
    ] = None,
    at_once: Annotated[
        int | None, typer.Option("-n", min=1, metavar="N", help="Try N plans at once when shrinking.")
    ] = None,
    report_folder: ReportFolder = None,
) -> None:
    """Run random faults over a steady workload, until an invariant breaks."""
    from harness.cli.soak import run_soak
    from harness.soak.search import Request

    request = Request(seed, minutes, shrink_minutes, faults, plan, pool_file, clock, allow or [], at_once)
    raise typer.Exit(run_soak(request, _checked(htcondor), report_folder))


@app.command()
def report(
    bundles: Annotated[list[Path], typer.Argument(help="Bundles, or folders that hold some.")],
    report_folder: ReportFolder = None,
) -> None:
    """Write a report on bundles that were kept."""
    from harness.cli.report import report_on

    report_on(bundles, report_folder)


@app.command("list")
def list_scenarios() -> None:
    """List the scenarios."""
    from harness.scenarios import scenario_files, summary

    files = scenario_files()
    for name, path in files.items():
        print(f"{name:{max(map(len, files))}}  {summary(path)}")


@app.command()
def doctor(htcondor: Versions = None) -> None:
    """Check that this machine can run pools, and say what to do if not."""
    from harness.cli.doctor import examine

    raise typer.Exit(examine(_checked(htcondor)))


@images.command("build")
def build_images(
    htcondor: Versions = None,
    pool_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Only what this pool.toml needs, as for `check`.")
    ] = None,
) -> None:
    """Build images ahead of their first use, and print their tags."""
    from containers.images.build import build_missing
    from containers.images.catalog import all_recipes
    from harness.pool.images import pool_file_recipes

    if pool_file:
        recipes = pool_file_recipes(pool_file, _checked(htcondor))
    else:
        recipes = all_recipes(_checked(htcondor) or [DEFAULT_VERSION])
    build_missing(recipes)
    for recipe in recipes:
        print(recipe.tag)


@images.command("list")
def list_images() -> None:
    """List the project's images on the engine."""
    from containers.images.inventory import stored_images

    rows = [
        f"{i.tag:50} {i.megabytes:5} MB  {'current' if i.current else 'outdated'}" for i in stored_images()
    ]
    print("\n".join(rows) or "No images yet. They are built on first use, or by `condor-chaos images build`.")


@images.command("prune")
def prune_images(
    everything: Annotated[bool, typer.Option("--all", help="Remove the current images too.")] = False,
) -> None:
    """Remove the project's outdated images."""
    from containers.images.inventory import remove_image, stored_images

    doomed = [image for image in stored_images() if everything or not image.current]
    for image in doomed:
        print(f"removed {image.tag}" if remove_image(image) else f"kept {image.tag}: it is in use")
    if not doomed:
        print("Nothing to remove.")


def _checked(versions: list[str] | None) -> list[str]:
    return [check_version(version) for version in versions or []]
