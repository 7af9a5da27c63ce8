"""The config that is tested to help against a fault, which the docs and `check` offer for copying."""

from pathlib import Path


def mitigation_file(name: str) -> Path:
    """Give the file of that mitigation. It lies beside the scenarios that test it."""
    return Path(__file__).parents[1] / "scenarios" / "mitigations" / f"{name}.conf"
