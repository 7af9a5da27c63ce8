"""Taking secrets out of a result."""

from dataclasses import replace

from containers.scrub import HIDDEN, URL_PASSWORD, TextScrubber
from harness.evidence.result import Result


class Scrubber(TextScrubber):
    """Hides the secrets in texts and results."""

    def result(self, result: Result) -> Result:
        """Scrub a result. What names the test may well hold a digest, and so loses only passwords."""
        name, version, rerun = (
            URL_PASSWORD.sub(rf"\1{HIDDEN}", text) for text in (result.name, result.version, result.rerun)
        )
        message, details, *figures = map(self, (result.message, result.details, *result.figures))
        return replace(
            result, name=name, version=version, rerun=rerun, message=message, details=details, figures=figures
        )
