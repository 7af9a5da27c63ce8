"""The verdicts, and which of them a test may pass with."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum

from containers.errors import InvalidInput, unknown
from harness.errors import ExpectationFailed


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    FIXED = "fixed"
    INCONCLUSIVE = "inconclusive"


CONCLUSIVE = (Verdict.REPRODUCED.value, Verdict.FIXED.value)

_EXACT = re.compile(r"\d+\.\d+\.\d+(\+\d+\.\d+\.\d+)*")


def version_label(versions: Sequence[str]) -> str:
    """Such as "23.9.6", or "23.9.6+25.14.1" for a mixed pool."""
    return "+".join(sorted(set(versions), key=lambda version: list(map(int, re.findall(r"\d+", version)))))


def known_results(by_verdict: Mapping[str, object]) -> dict[str, Verdict]:
    """By version. There are no ranges, since an older series gets fixes that a newer release lacks."""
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
    """Raise unless it is what --expect demands, or else what is known of that version, if anything is."""
    saw = f"The verdict on HTCondor {version} is {seen}"
    if seen is Verdict.INCONCLUSIVE:
        raise ExpectationFailed(f"{saw}.")
    if demanded and seen != demanded:
        raise ExpectationFailed(f"{saw}, and --expect demands {demanded}.")
    if not demanded and known.get(version, seen) != seen:
        raise ExpectationFailed(
            f"{saw}, and its known result is {known[version]}. "
            f"If this build is meant to differ, run it with --expect {seen}."
        )
