"""Evidence of a run: a bundle for each result, and reports on them all. None of it needs pytest."""

from harness.evidence.bundle import read_bundle
from harness.evidence.collection import collect, outline
from harness.evidence.folder import open_folder
from harness.evidence.reports import write_reports
from harness.evidence.result import Result

__all__ = ["Result", "collect", "open_folder", "outline", "read_bundle", "write_reports"]
