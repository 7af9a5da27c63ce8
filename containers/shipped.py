"""The config files that go into nodes."""

from pathlib import Path
from string import Template


def shipped_config(name: str, /, **values: str) -> str:
    """Return a config file with each `$key` filled in. HTCondor's own `$(MACRO)` stays as it is."""
    return Template((Path(__file__).parent / "config" / f"{name}.conf").read_text()).safe_substitute(values)
