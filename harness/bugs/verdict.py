"""The verdicts, and which of them a test may pass with."""

import re
from collections.abc import Mapping
from enum import StrEnum

from containers.errors import InvalidInput, unknown
from harness.errors import ExpectationFailed
from harness.spec.versions import version_label


class Verdict(StrEnum):
    """What a bug test has seen."""

    REPRODUCED = "reproduced"
    FIXED = "fixed"
    INCONCLUSIVE = "inconclusive"


CONCLUSIVE = (Verdict.REPRODUCED.value, Verdict.FIXED.value)

_EXACT = re.compile(r"\d+\.\d+\.\d+(\+\d+\.\d+\.\d+)*")


def known_results(by_verdict: Mapping[str, object]) -> dict[str, Verdict]:
    """Give the verdict on each version. There are no ranges: an old series gets fixes that others lack."""
    results: dict[str, Verdict] = {}
    for verdict, given in by_verdict.items():
        if verdict not in CONCLUSIVE:
            raise unknown("verdict", verdict, CONCLUSIVE)
        for version in given if isinstance(given, list | tuple | set) else [given]:
            if not isinstance(version, str) or not _EXACT.fullmatch(version):
                raise InvalidInput(f'A known result needs an exact version, such as "23.9.6": {version!r}.')
            if results.setdefault(version_label(version.split("+")), Verdict(verdict)) != verdict:
                raise InvalidInput(f"{version} is listed both as reproduced and as fixed.")
    return results


def judge(seen: Verdict, version: str, known: Mapping[str, Verdict], demanded: str | None) -> None:
    """Raise unless it is what the run expects, or else what is known of that version, if anything is."""
    saw = f"The verdict on HTCondor {version} is {seen}"
    if seen is Verdict.INCONCLUSIVE:
        raise ExpectationFailed(f"{saw}.")
    if demanded and seen != demanded:
        raise ExpectationFailed(f"{saw}, and the run expects {demanded}.")
    if not demanded and known.get(version, seen) != seen:
        raise ExpectationFailed(
            f"{saw}, and its known result is {known[version]}. "
            f"If this build is meant to differ, run it with --expect {seen} (in pytest, --chaos-expect)."
        )
