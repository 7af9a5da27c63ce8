"""`condor-chaos report`: the reports on bundles that were kept, from any run or release."""

from collections.abc import Sequence
from pathlib import Path

from containers.errors import InvalidInput
from harness.evidence import open_folder, read_bundle, write_reports
from harness.evidence.bundle import MANIFEST
from harness.evidence.terminal import open_console, print_summary


def report_on(paths: Sequence[Path], report_folder: Path | None) -> None:
    """Write the reports on all bundles beneath those paths."""
    bundles = dict.fromkeys(bundle for path in paths for bundle in _bundles_in(path))
    results = [read_bundle(bundle).result for bundle in bundles]
    if report_folder and any(bundle.is_relative_to(report_folder.resolve()) for bundle in bundles):
        raise InvalidInput(f"{report_folder} holds these bundles, and would be cleared. Name another folder.")
    with open_folder(report_folder) as folder, open_console() as console:
        print_summary(console, results, write_reports(folder, results))


def _bundles_in(path: Path) -> list[Path]:
    if not (manifests := sorted(path.resolve().rglob(MANIFEST))):
        raise InvalidInput(f"{path} is not a bundle, and holds none: there is no {MANIFEST} in it.")
    return [manifest.parent for manifest in manifests]
